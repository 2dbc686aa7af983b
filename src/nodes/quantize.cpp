#include <algorithm>
#include <limits>
#include <type_traits>

#include "core/options.hpp"
#include "kernels/map/tensor_jobs.hpp"
#include "nodes/map_node.hpp"
#include "nodes/tensor_step.hpp"
#include "runtime/node_types.hpp"
#include "zerohop/tensor_nodes.hpp"

namespace zerohop::nodes {
namespace {

std::vector<Quantization> table_of(const std::vector<float>& scales,
                                   const std::vector<int>& zero_points) {
  const std::size_t size = std::max(scales.size(), zero_points.size());
  const auto fills_table = [&](std::size_t count) { return count == 1 || count == size; };
  if (size == 0 || !fills_table(scales.size()) || !fills_table(zero_points.size())) {
    const std::string seen =
        fmt::format("{} scales and {} zero points", scales.size(), zero_points.size());
    throw Error("misconfig.option", "it has " + seen,
                "give one of each, or one for each index of the axis")
        .with_values(seen, "one of either, or as many of each");
  }
  std::vector<Quantization> table(size);
  for (std::size_t index = 0; index < size; ++index) {
    table[index] = {scales[index % scales.size()], zero_points[index % zero_points.size()]};
    require_within("a scale", table[index].scale, std::numeric_limits<float>::min(),
                   std::numeric_limits<float>::max());
  }
  return table;
}

void check_zero_points(const std::vector<Quantization>& table, DataType type) {
  if (type != DataType::Int32) {
    const int least = type == DataType::Int8 ? -128 : 0;
    for (const Quantization& entry : table) {
      require_within("a zero point", entry.zero_point, least, least + 255);
    }
  }
}

/// Quantize or Dequantize. The types of its tensors tell the job which.
template <class Options>
class QuantizeNode final : public MapNode<QuantizeJob> {
 public:
  explicit QuantizeNode(const Options& options)
      : table_(table_of(options.scale, options.zero_point)),
        axis_(options.axis),
        to_(options.to),
        step_(options.tensor, options.output) {
    if constexpr (kGivesIntegers) {
      require_output_type(to_, {DataType::UInt8, DataType::Int8});
      check_zero_points(table_, to_);
    } else {
      require_output_type(to_, {DataType::Float32, DataType::Float16});
    }
  }

  Contract contract() const override {
    return {.name = std::string(Options::kType), .place = Place::Device};
  }

  void fit(std::span<const TensorSpec> arriving, Contract& contract) override {
    const TensorSpec& input = step_.choose_input(arriving);
    if constexpr (kGivesIntegers) {
      require_input_type(input, {DataType::Float32, DataType::Float16});
    } else {
      require_input_type(input, {DataType::UInt8, DataType::Int8, DataType::Int32});
      check_zero_points(table_, input.type);
    }
    Shape shape = input.shape;
    if (has_axis()) {
      axis_ = resolve_axis(input, axis_);
      shape[axis_] = shape[axis_] == Shape::kDynamic ? std::ssize(table_) : shape[axis_];
      check_extent(shape);
    }
    step_.complete(contract, to_, shape);
  }

  void open(NodeContext& context) override {
    MapNode::open(context);
    uploaded_table_ = StageContext::of(context).queue().upload(std::as_bytes(std::span(table_)));
  }

 private:
  static constexpr bool kGivesIntegers = std::is_same_v<Options, Quantize>;

  QuantizeJob prepare(Sample& sample, NodeContext& context) override {
    const Tensor from = step_.input_of(sample);
    if (has_axis()) {
      check_extent(from.shape());
    }
    return QuantizeJob::of(from, step_.add_output(sample, from.shape(), context), uploaded_table_,
                           axis_);
  }

  bool has_axis() const { return table_.size() > 1; }

  void check_extent(const Shape& shape) const {
    if (shape[axis_] != std::ssize(table_)) {
      throw Error("misconfig.tensor",
                  fmt::format("it has {} scales for axis {} of the shape {}", table_.size(), axis_,
                              to_string(shape)),
                  "give one, or one for each index of the axis")
          .with_values(std::to_string(shape[axis_]), std::to_string(table_.size()));
    }
  }

  std::vector<Quantization> table_;
  Buffer uploaded_table_;
  int axis_;
  DataType to_;
  TensorStep step_;
};

template <class Options>
void list_fields(Fields& fields, Options& node) {
  fields.required("scale", node.scale);
  fields("zero_point", node.zero_point);
  fields("axis", node.axis);
  fields("to", node.to);
  fields("tensor", node.tensor);
  fields("output", node.output);
}

const Saveable<Quantize> kSaveableQuantize(list_fields<Quantize>);
const Saveable<Dequantize> kSaveableDequantize(list_fields<Dequantize>);

}  // namespace

std::unique_ptr<Node> Quantize::make() const {
  return std::make_unique<QuantizeNode<Quantize>>(*this);
}

std::unique_ptr<Node> Dequantize::make() const {
  return std::make_unique<QuantizeNode<Dequantize>>(*this);
}

}  // namespace zerohop::nodes
