#include <algorithm>
#include <cmath>

#include "engine/native/operators.hpp"
#include "engine/onnx_types.hpp"

namespace zerohop::native {
namespace {

Results constant(Call& call) {
  const Node* value = nullptr;
  for (const char* name : {"value", "value_int", "value_ints", "value_float", "value_floats"}) {
    value = value == nullptr ? call.attribute(name) : value;
  }
  call.require(value != nullptr, "a dense, numeric value");
  return {call.add(value->operation, {}, value->shape)};
}

Results constant_of_shape(Call& call) {
  const Node* given = call.attribute("value");
  const Constant value = given == nullptr ? Constant({0.0}) : *given->as<Constant>();
  call.require(value.elements->size() == 1, "one value");
  return {call.add(Expand{}, {call.add(value, {}, {})}, call.to_shape(call.integers(0)))};
}

Results shape(Call& call) {
  const Shape source = call.shape(0);
  const std::int64_t rank = source.rank();
  const auto place = [&](std::int64_t given) {
    return std::clamp<std::int64_t>(given < 0 ? given + rank : given, 0, rank);
  };
  const std::int64_t start = place(call.integer("start", 0));
  const std::int64_t end = std::max(start, place(call.integer("end", rank)));
  const std::vector<double> extents(source.begin() + start, source.begin() + end);
  return {call.add(Constant(extents, true), {}, {end - start})};
}

Results range(Call& call) {
  const auto scalar = [&](int index) {
    call.require(call.shape(index).elements() == 1, "scalars");
    return call.constant(index).elements->front();
  };
  const double start = scalar(0);
  const double step = scalar(2);
  const double count = std::ceil((scalar(1) - start) / step);
  call.require(count < (1 << 24), "a range of sensible length");
  std::vector<double> values(static_cast<std::size_t>(std::max(count, 0.0)));
  for (std::size_t index = 0; index < values.size(); ++index) {
    values[index] = start + static_cast<double>(index) * step;
  }
  return {call.add(Constant(values, call.constant(0).integer), {}, {std::ssize(values)})};
}

Results cast(Call& call) {
  const std::optional<DataType> type = from_onnx_type(call.integer("to", 0));
  const bool to_floating = type && is_floating(*type);
  // The engine chooses the precision of whatever is worked out while the network runs.
  if (to_floating && !call.graph()[call.input(0)].as<Constant>()) {
    return {call.input(0)};
  }
  call.require(type.has_value(), "a common type");
  std::vector<double> values = *call.constant(0).elements;
  for (double& value : values) {
    if (type == DataType::Bool) {
      value = value != 0 ? 1 : 0;
    } else if (!to_floating) {
      value = std::trunc(value);
    }
  }
  return {call.add(Constant(std::move(values), type), {}, call.shape(0))};
}

Results where(Call& call) {
  const Shape result =
      call.broadcast_shape(call.shape(0), call.broadcast_shape(call.shape(1), call.shape(2)));
  const auto operand = [&](int index) {
    call.constant(index);
    return call.graph().elements(call.add(Expand{}, {call.input(index)}, result));
  };
  const std::vector<double> conditions = operand(0);
  const std::vector<double> chosen = operand(1);
  std::vector<double> values = operand(2);
  for (std::size_t index = 0; index < values.size(); ++index) {
    values[index] = conditions[index] != 0 ? chosen[index] : values[index];
  }
  return {call.add(Constant(std::move(values), call.constant(1).integer), {}, result)};
}

}  // namespace

OperatorTable constant_operators() {
  return {
      {"Cast", cast},   {"Constant", constant}, {"ConstantOfShape", constant_of_shape},
      {"Range", range}, {"Shape", shape},       {"Where", where},
  };
}

}  // namespace zerohop::native
