#include "runtime/fields.hpp"

#include "runtime/node_types.hpp"

namespace zerohop {
namespace {

constexpr Words<DataType, 8> kDataTypes{{{"bool", DataType::Bool},
                                         {"uint8", DataType::UInt8},
                                         {"int8", DataType::Int8},
                                         {"int32", DataType::Int32},
                                         {"int64", DataType::Int64},
                                         {"float16", DataType::Float16},
                                         {"float32", DataType::Float32},
                                         {"float64", DataType::Float64}}};

constexpr Words<Anchor, 2> kAnchors{{{"bottom", Anchor::Bottom}, {"centre", Anchor::Centre}}};

template <class Region>
void list_what_it_counts(Fields& fields, Region& region) {
  fields("classes", region.classes);
  fields("stream", region.stream);
  fields("anchor", region.anchor, kAnchors);
}

}  // namespace

std::map<std::string_view, NodeType>& node_types() {
  static std::map<std::string_view, NodeType> types;
  return types;
}

void Fields::bind(std::filesystem::path& path) {
  std::string text = path;
  bind(text);
  path = text;
}

void Fields::bind(Size& size) {
  std::array sides{size.width, size.height};
  bind(sides);
  size = {sides[0], sides[1]};
}

void Fields::bind(Box& box) {
  std::array corners{box.x1, box.y1, box.x2, box.y2};
  bind(corners);
  box = {corners[0], corners[1], corners[2], corners[3]};
}

void Fields::bind(Point& point) {
  std::array place{point.x, point.y};
  bind(place);
  point = {place[0], place[1]};
}

void Fields::bind(Line& line) {
  required("name", line.name);
  required("from", line.from);
  required("to", line.to);
  list_what_it_counts(*this, line);
  end_object();
}

void Fields::bind(Zone& zone) {
  required("name", zone.name);
  required("corners", zone.corners);
  list_what_it_counts(*this, zone);
  end_object();
}

void Fields::bind(DataType& type) {
  bind(type, kDataTypes);
}

void Fields::bind(Shape& shape) {
  std::vector<std::int64_t> extents(shape.begin(), shape.end());
  bind(extents);
  shape = Shape(extents);
}

void Fields::bind(TensorSpec& spec) {
  required("name", spec.name);
  required("type", spec.type);
  required("shape", spec.shape);
  end_object();
}

}  // namespace zerohop
