#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <random>
#include <string>
#include <vector>

#include <onnx/onnx_pb.h>

// Changing bytes seldom gets past Protocol Buffers, and never builds a new graph. These mutations
// change the model itself, and so reach the compiler's passes.

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's own mutations
extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);

namespace {

class Mutator {
 public:
  Mutator(onnx::GraphProto& graph, unsigned seed) : graph_(graph), random_(seed) {}

  /// Needs a graph with a node, an input and an output.
  void mutate() {
    onnx::NodeProto& node = any_of(*graph_.mutable_node());
    switch (below(7)) {
      case 0:
        node.set_op_type(any_of(*graph_.mutable_node()).op_type());
        break;
      case 1:
        *(node.input().empty() || below(4) == 0 ? node.add_input()
                                                : &any_of(*node.mutable_input())) = any_value();
        break;
      case 2:
        *(below(4) == 0 ? graph_.add_output() : graph_.mutable_output(0)) =
            renamed(graph_.output(0), any_value());
        break;
      case 3:
        change_shape(any_of(below(4) == 0 ? *graph_.mutable_output() : *graph_.mutable_input()));
        break;
      case 4:
        if (!node.attribute().empty()) {
          change_attribute(any_of(*node.mutable_attribute()));
        }
        break;
      default:
        if (!graph_.initializer().empty()) {
          change_constant(any_of(*graph_.mutable_initializer()));
        }
    }
  }

  /// Feeds `other` from one of this graph's values, and takes its output.
  void append(const onnx::GraphProto& other) {
    const std::string suffix = std::to_string(graph_.node_size());
    const std::string joint = below(2) == 0 ? graph_.output(0).name() : any_value();
    const auto rename = [&](std::string& name) {
      name = name == other.input(0).name() ? joint : name + (name.empty() ? "" : suffix);
    };
    for (const onnx::TensorProto& constant : other.initializer()) {
      rename(*(*graph_.add_initializer() = constant).mutable_name());
    }
    for (const onnx::NodeProto& node : other.node()) {
      onnx::NodeProto& copy = *graph_.add_node() = node;
      std::ranges::for_each(*copy.mutable_input(), rename);
      std::ranges::for_each(*copy.mutable_output(), rename);
    }
    graph_.mutable_output(0)->set_name(other.output(0).name() + suffix);
  }

 private:
  int below(std::size_t limit) { return static_cast<int>(random_() % limit); }

  template <class List>
  List::value_type& any_of(List& list) {
    return list[below(list.size())];
  }

  static onnx::ValueInfoProto renamed(onnx::ValueInfoProto value, const std::string& name) {
    value.set_name(name);
    return value;
  }

  std::string any_value() {
    std::vector<std::string> names{graph_.input(0).name()};
    for (const onnx::TensorProto& constant : graph_.initializer()) {
      names.push_back(constant.name());
    }
    for (const onnx::NodeProto& node : graph_.node()) {
      names.insert(names.end(), node.output().begin(), node.output().end());
    }
    return any_of(names);
  }

  /// Mostly small, and now and then at a power of two or an end of the range.
  std::int64_t any_number() {
    using Limits = std::numeric_limits<std::int64_t>;
    std::array extremes{Limits::min(), Limits::max(), (std::int64_t{1} << below(34)) - below(2),
                        std::int64_t{1} << below(16)};
    return below(5) == 0 ? any_of(extremes) : below(11) - 2;
  }

  /// Adds, drops or changes one.
  void change_numbers(google::protobuf::RepeatedField<std::int64_t>& numbers) {
    const int choice = below(6);
    if (numbers.empty() || choice == 0) {
      numbers.Add(any_number());
    } else if (choice == 1) {
      numbers.RemoveLast();
    } else {
      any_of(numbers) = any_number();
    }
  }

  void change_shape(onnx::ValueInfoProto& value) {
    auto& shape = *value.mutable_type()->mutable_tensor_type()->mutable_shape();
    google::protobuf::RepeatedField<std::int64_t> extents;
    for (const auto& extent : shape.dim()) {
      extents.Add(extent.dim_value());
    }
    change_numbers(extents);
    shape.clear_dim();
    for (const std::int64_t extent : extents) {
      shape.add_dim()->set_dim_value(extent);
    }
  }

  void change_attribute(onnx::AttributeProto& attribute) {
    if (attribute.type() == onnx::AttributeProto::INTS) {
      change_numbers(*attribute.mutable_ints());
    } else {
      attribute.set_i(any_number());
    }
  }

  /// A list of integers gets another element; any other tensor another shape, which zeros fill.
  void change_constant(onnx::TensorProto& tensor) {
    if (tensor.data_type() == onnx::TensorProto::INT64) {
      change_numbers(*tensor.mutable_int64_data());
      if (!tensor.dims().empty()) {
        tensor.set_dims(0, tensor.int64_data_size());
      }
      return;
    }
    constexpr double kMostElements = 256;
    change_numbers(*tensor.mutable_dims());
    double elements = 1;
    for (const std::int64_t extent : tensor.dims()) {
      elements *= static_cast<double>(extent);
    }
    const auto kept = static_cast<std::size_t>(std::clamp(elements, 0.0, kMostElements));
    tensor.mutable_raw_data()->resize(kept * sizeof(float));
  }

  onnx::GraphProto& graph_;
  std::minstd_rand random_;
};

bool read(const std::uint8_t* data, std::size_t size, onnx::ModelProto& model) {
  return model.ParseFromArray(data, static_cast<int>(size)) && !model.graph().node().empty() &&
         !model.graph().input().empty() && !model.graph().output().empty();
}

/// The size written, or 0 if there is no room.
std::size_t write(const onnx::ModelProto& model, std::uint8_t* data, std::size_t room) {
  const bool fits = model.ByteSizeLong() <= room;
  return fits && model.SerializeToArray(data, static_cast<int>(room)) ? model.ByteSizeLong() : 0;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's hooks
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t room, unsigned seed) {
  onnx::ModelProto model;
  if (seed % 3 == 0 || !read(data, size, model)) {
    return LLVMFuzzerMutate(data, size, room);
  }
  Mutator(*model.mutable_graph(), seed).mutate();
  return write(model, data, room);
}

extern "C" std::size_t LLVMFuzzerCustomCrossOver(const std::uint8_t* first, std::size_t first_size,
                                                 const std::uint8_t* second,
                                                 std::size_t second_size, std::uint8_t* data,
                                                 std::size_t room, unsigned seed) {
  onnx::ModelProto model;
  onnx::ModelProto other;
  if (!read(first, first_size, model) || !read(second, second_size, other)) {
    return 0;
  }
  Mutator(*model.mutable_graph(), seed).append(other.graph());
  return write(model, data, room);
}
// NOLINTEND(readability-identifier-naming)
