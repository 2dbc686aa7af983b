#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/native/operators.hpp"
#include "engine/onnx_types.hpp"

namespace zerohop::native {
namespace {

enum Operand { Values, Scale, ZeroPoint };

/// The scales and zero points of a call: one of each, or one for each place along an axis.
struct Parameters {
  std::vector<double> scales;
  std::vector<double> zero_points;
  /// How many neighbouring elements of the input share a place.
  std::int64_t run = 1;

  std::size_t place_of(std::size_t element) const { return element / run % scales.size(); }
};

Parameters read_parameters(const Call& call) {
  call.require(call.integer("block_size", 0) == 0, "scales that are not by blocks");

  Parameters parameters{*call.constant(Scale).elements};
  const std::size_t count = parameters.scales.size();
  parameters.zero_points =
      call.has_input(ZeroPoint) ? *call.constant(ZeroPoint).elements : std::vector<double>(count);
  call.require(count > 0 && parameters.zero_points.size() == count, "a zero point for each scale");
  if (count > 1) {
    const Shape shape = call.shape(Values);
    const int axis = call.axis(call.integer("axis", 1), shape.rank());
    call.require(std::cmp_equal(shape[axis], count), "a scale for each place along its axis");
    parameters.run = row_major(shape).strides[axis];
  }
  return parameters;
}

/// What is added to the file's integers to make them signed bytes.
int read_shift(const Call& call) {
  std::optional<DataType> type = DataType::UInt8;
  if (call.has_input(ZeroPoint)) {
    type = call.constant(ZeroPoint).type;
  } else if (const std::int64_t named = call.integer("output_dtype", 0); named != 0) {
    type = from_onnx_type(named);
  }
  call.require(type == DataType::Int8 || type == DataType::UInt8, "integers of 8 bits");
  return type == DataType::UInt8 ? Coding::kLowest : 0;
}

/// `formula` takes an element of the constant input, its scale and its zero point.
template <class Formula>
NodeId fold(Call& call, const Parameters& parameters, bool gives_integers, const Formula& formula) {
  std::vector<double> values = *call.constant(Values).elements;
  for (std::size_t index = 0; index < values.size(); ++index) {
    const std::size_t place = parameters.place_of(index);
    values[index] = formula(values[index], parameters.scales[place], parameters.zero_points[place]);
  }
  return call.add(Constant(std::move(values), gives_integers), {}, call.shape(Values));
}

Results quantize_linear(Call& call) {
  const Parameters parameters = read_parameters(call);
  const int shift = read_shift(call);
  if (call.graph()[call.input(Values)].as<Constant>()) {
    return {fold(call, parameters, true, [shift](double value, double scale, double zero_point) {
      const double steps = std::nearbyint(static_cast<float>(value / scale));
      return std::clamp<double>(steps + zero_point, Coding::kLowest - shift,
                                Coding::kHighest - shift);
    })};
  }

  const auto scale = static_cast<float>(parameters.scales.front());
  const double zero_point = parameters.zero_points.front();
  call.require(parameters.scales.size() == 1 && scale > 0 && std::isnormal(scale),
               "one positive scale for a whole activation");
  call.require(zero_point + shift >= Coding::kLowest && zero_point + shift <= Coding::kHighest,
               "a zero point that its type can hold");
  const Quantize quantize{Coding(scale, static_cast<int>(zero_point) + shift), zero_point};
  return {call.add(quantize, {call.input(Values)}, call.shape(Values))};
}

Results dequantize_linear(Call& call) {
  const Parameters parameters = read_parameters(call);
  const Node source = call.graph()[call.input(Values)];
  if (source.as<Constant>()) {
    return {fold(call, parameters, false, [](double value, double scale, double zero_point) {
      return (value - zero_point) * scale;
    })};
  }

  const auto* quantize = source.as<Quantize>();
  call.require(quantize != nullptr && parameters.scales.size() == 1 &&
                   quantize->coding.scale() == static_cast<float>(parameters.scales.front()) &&
                   quantize->pending_zero_point == parameters.zero_points.front(),
               "an input straight from a QuantizeLinear of the same scale and zero point");
  return {call.add(Quantize{quantize->coding}, source.inputs, source.shape)};
}

}  // namespace

OperatorTable quantize_operators() {
  return {{"DequantizeLinear", dequantize_linear}, {"QuantizeLinear", quantize_linear}};
}

}  // namespace zerohop::native
