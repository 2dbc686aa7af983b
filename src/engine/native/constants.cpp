#include "engine/native/constants.hpp"

#include <cstring>
#include <numeric>

#include "core/half.hpp"
#include "engine/native/narrowing.hpp"

namespace zerohop::native {
namespace {

template <class Element>
void pack(std::span<const double> values, const Layout& places, std::byte* to) {
  auto value = values.begin();
  for (const std::int64_t offset : offsets_of(places)) {
    const auto element = static_cast<Element>(static_cast<float>(*value++));
    std::memcpy(to + offset * sizeof(Element), &element, sizeof(Element));
  }
}

}  // namespace

View add_constant(Plan& plan, std::span<const double> values, const Shape& shape, DataType type,
                  const Layout& layout) {
  const Storage storage{.format = {type},
                        .elements = layout.shape.elements(),
                        .is_constant = true,
                        .offset = round_up(plan.constants.size(), kStorageAlignment)};
  plan.constants.resize(storage.offset + storage.elements * storage.element_bytes());
  std::byte* const start = plan.constants.data() + storage.offset;
  const Layout places{shape, layout.strides};
  if (type == DataType::Int8) {
    pack<std::int8_t>(values, places, start);
  } else if (type == DataType::Float16) {
    pack<Half>(values, places, start);
  } else {
    pack<float>(values, places, start);
  }
  plan.storages.push_back(storage);
  return {static_cast<int>(plan.storages.size()) - 1, layout};
}

std::optional<std::vector<View>> add_integer_weights(Plan& plan, const Graph& graph,
                                                     const Node& convolution, std::int64_t filters,
                                                     const Coding& image) {
  const NodeId source = convolution.inputs[Convolve::Weights];
  const Shape& shape = graph[source].shape;
  const std::optional<IntegerWeights> weights = as_integers(graph.elements(source), shape[0]);
  if (!weights) {
    return std::nullopt;
  }

  const std::int64_t terms = shape.elements() / shape[0];
  std::vector<double> rows = graph.elements(convolution.inputs[Convolve::Bias]);
  for (std::int64_t filter = 0; filter < shape[0]; ++filter) {
    const double factor = weights->steps[filter] * image.scale();
    const auto first = weights->integers.begin() + filter * terms;
    // Every byte of the image is too large by the zero point.
    rows[filter] -= factor * image.zero() * std::accumulate(first, first + terms, 0.0);
    rows.push_back(factor);
  }
  return std::vector{
      add_constant(plan, weights->integers, shape, DataType::Int8,
                   channels_last({filters, shape[1], shape[2], shape[3]}, shape[1])),
      add_constant(plan, rows, {2, shape[0]}, DataType::Float32, row_major({2, filters}))};
}

}  // namespace zerohop::native
