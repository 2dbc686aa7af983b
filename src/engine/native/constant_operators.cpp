#include <algorithm>
#include <cmath>

#include "engine/native/operators.hpp"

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
  const double start = call.scalar(0);
  const double step = call.scalar(2);
  const double count = std::ceil((call.scalar(1) - start) / step);
  call.require(count < (1 << 24), "a range of sensible length");
  std::vector<double> values(static_cast<std::size_t>(std::max(count, 0.0)));
  for (std::size_t index = 0; index < values.size(); ++index) {
    values[index] = start + static_cast<double>(index) * step;
  }
  return {call.add(Constant(values, call.constant(0).integer), {}, {std::ssize(values)})};
}

Results cumulative_sum(Call& call) {
  const Shape shape = call.shape(0);
  call.scalar(1);
  const int axis = call.axis(call.integers(1).front(), shape.rank());
  call.require(call.integer("exclusive", 0) == 0 && call.integer("reverse", 0) == 0,
               "a plain, forward sum");
  std::vector<double> sums = *call.constant(0).elements;
  const std::int64_t stride = row_major(shape).strides[axis];
  for (std::int64_t index = 0; index < std::ssize(sums); ++index) {
    sums[index] += index / stride % shape[axis] > 0 ? sums[index - stride] : 0;
  }
  return {call.add(Constant(std::move(sums), call.constant(0).integer), {}, shape)};
}

}  // namespace

OperatorTable constant_operators() {
  return {
      {"Constant", constant},     {"ConstantOfShape", constant_of_shape},
      {"CumSum", cumulative_sum}, {"Range", range},
      {"Shape", shape},
  };
}

}  // namespace zerohop::native
