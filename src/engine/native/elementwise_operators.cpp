#include <cmath>
#include <limits>
#include <numbers>

#include "engine/native/operators.hpp"
#include "engine/onnx_types.hpp"

namespace zerohop::native {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

template <Function kFunction>
Results plain(Call& call) {
  std::vector<NodeId> operands(operand_count(kFunction));
  for (int index = 0; index < std::ssize(operands); ++index) {
    operands[index] = call.input(index);
  }
  return {call.apply(kFunction, operands)};
}

template <Function kFunction>
Results swapped(Call& call) {
  return {call.apply(kFunction, {call.input(1), call.input(0)})};
}

template <Function kFunction>
Results of_all(Call& call) {
  NodeId result = call.input(0);
  for (int index = 1; index < call.input_count(); ++index) {
    result = call.apply(kFunction, {result, call.input(index)});
  }
  return {result};
}

Results divide(Call& call) {
  return call.graph().holds_integers(call.input(0)) ? plain<Function::Quotient>(call)
                                                    : plain<Function::Div>(call);
}

Results modulo(Call& call) {
  return call.integer("fmod", 0) == 0 ? plain<Function::Modulo>(call)
                                      : plain<Function::Remainder>(call);
}

Results negate(Call& call) {
  return {call.apply(Function::Mul, {call.input(0), call.number(-1)})};
}

Results reciprocal(Call& call) {
  return {call.apply(Function::Div, {call.number(1), call.input(0)})};
}

NodeId is_zero(Call& call, NodeId value) {
  return call.apply(Function::Equal, {value, call.number(0)});
}

Results logical_not(Call& call) {
  return {is_zero(call, call.input(0))};
}

Results logical_xor(Call& call) {
  return {is_zero(call, plain<Function::Equal>(call).front())};
}

NodeId clamp(Call& call, NodeId value, double lowest, double highest) {
  if (lowest == 0 && highest == 6 && !call.graph().holds_integers(value)) {
    return call.apply(Function::Relu6, {value});
  }
  if (lowest > -kInfinity) {
    value = call.apply(Function::Max, {value, call.number(lowest)});
  }
  return highest < kInfinity ? call.apply(Function::Min, {value, call.number(highest)}) : value;
}

Results clip(Call& call) {
  return {clamp(call, call.input(0),
                call.has_input(1) ? call.scalar(1) : call.real("min", -kInfinity),
                call.has_input(2) ? call.scalar(2) : call.real("max", kInfinity))};
}

NodeId multiply_add(Call& call, NodeId value, NodeId factor, NodeId term) {
  return call.apply(Function::Add, {call.apply(Function::Mul, {value, factor}), term});
}

Results hard_sigmoid(Call& call) {
  const double slope = call.real("alpha", 0.2);
  const double middle = call.real("beta", 0.5);
  if (std::abs(slope * 6 - 1) < 1e-6 && middle == 0.5) {
    return plain<Function::HardSigmoid>(call);
  }
  const NodeId line = multiply_add(call, call.input(0), call.number(slope), call.number(middle));
  return {clamp(call, line, 0, 1)};
}

Results gelu(Call& call) {
  if (call.text("approximate", "none") == "none") {
    return plain<Function::Gelu>(call);
  }
  // (1 + tanh(y)) / 2 is sigmoid(2 * y).
  const double gain = 2 * std::sqrt(2 / std::numbers::pi);
  const NodeId x = call.input(0);
  const NodeId slope = multiply_add(call, call.apply(Function::Mul, {x, x}),
                                    call.number(0.044715 * gain), call.number(gain));
  const NodeId gate = call.apply(Function::Sigmoid, {call.apply(Function::Mul, {x, slope})});
  return {call.apply(Function::Mul, {x, gate})};
}

Results swish(Call& call) {
  call.require(call.real("alpha", 1) == 1, "an alpha of 1");
  return plain<Function::Silu>(call);
}

Results batch_normalization(Call& call) {
  enum Operand { Values, Gain, Shift, Mean, Variance };
  const Shape shape = call.shape(Values);
  call.require(shape.rank() >= 2 && call.integer("training_mode", 0) == 0,
               "channels, and statistics that are fixed");
  const auto by_channel = [&](Operand operand) {
    return call.reshape(call.input(operand),
                        with_extent(Shape(Integers(shape.rank(), 1)), 1, shape[1]));
  };
  const NodeId variance =
      call.apply(Function::Add, {by_channel(Variance), call.number(call.real("epsilon", 1e-5))});
  const NodeId factor =
      call.apply(Function::Div, {by_channel(Gain), call.apply(Function::Sqrt, {variance})});
  const NodeId term = call.apply(
      Function::Sub, {by_channel(Shift), call.apply(Function::Mul, {by_channel(Mean), factor})});
  return {multiply_add(call, call.input(Values), factor, term)};
}

NodeId cast_constant(Call& call, DataType type) {
  std::vector<double> values = *call.constant(0).elements;
  for (double& value : values) {
    if (type == DataType::Bool) {
      value = value != 0 ? 1 : 0;
    } else if (!is_floating(type)) {
      value = std::trunc(value);
    }
  }
  return call.add(Constant(std::move(values), type), {}, call.shape(0));
}

Results cast(Call& call) {
  const std::optional<DataType> type = from_onnx_type(call.integer("to", 0));
  call.require(type.has_value(), "a common type");
  if (call.is_constant(0)) {
    return {cast_constant(call, type.value_or(DataType::Float32))};
  }
  const NodeId source = call.input(0);
  const std::optional<double> bound = call.graph()[source].integer_bound;
  if (type == DataType::Bool) {
    return {is_zero(call, is_zero(call, source))};
  }
  if (type == DataType::Float16 || type == DataType::Float32 || type == DataType::Float64) {
    // The engine chooses the precision of whatever is worked out while the network runs.
    return {bound ? call.apply(Function::Copy, {source}) : source};
  }
  const double room = type == DataType::UInt8 ? 255 : (type == DataType::Int8 ? 127 : kInfinity);
  call.require(bound && *bound <= room, "integers that are known to fit the new type");
  return {source};
}

}  // namespace

OperatorTable elementwise_operators() {
  return {
      {"Add", plain<Function::Add>},
      {"And", plain<Function::Min>},
      {"BatchNormalization", batch_normalization},
      {"Cast", cast},
      {"Clip", clip},
      {"Cos", plain<Function::Cos>},
      {"Div", divide},
      {"Equal", plain<Function::Equal>},
      {"Erf", plain<Function::Erf>},
      {"Exp", plain<Function::Exp>},
      {"Floor", plain<Function::Floor>},
      {"Gelu", gelu},
      {"Greater", swapped<Function::Less>},
      {"GreaterOrEqual", swapped<Function::LessOrEqual>},
      {"HardSigmoid", hard_sigmoid},
      {"HardSwish", plain<Function::HardSwish>},
      {"IsNaN", plain<Function::IsNan>},
      {"Less", plain<Function::Less>},
      {"LessOrEqual", plain<Function::LessOrEqual>},
      {"Log", plain<Function::Log>},
      {"Max", of_all<Function::Max>},
      {"Min", of_all<Function::Min>},
      {"Mod", modulo},
      {"Mul", plain<Function::Mul>},
      {"Neg", negate},
      {"Not", logical_not},
      {"Or", plain<Function::Max>},
      {"Pow", plain<Function::Pow>},
      {"Reciprocal", reciprocal},
      {"Relu", plain<Function::Relu>},
      {"Sigmoid", plain<Function::Sigmoid>},
      {"Sin", plain<Function::Sin>},
      {"Sqrt", plain<Function::Sqrt>},
      {"Sub", plain<Function::Sub>},
      {"Swish", swish},
      {"Tanh", plain<Function::Tanh>},
      {"Where", plain<Function::Select>},
      {"Xor", logical_xor},
  };
}

}  // namespace zerohop::native
