#include "engine/native/constants.hpp"

#include <cstring>
#include <numeric>

#include "core/half.hpp"
#include "engine/native/narrowing.hpp"

namespace zerohop::native {
namespace {

/// Converts a block of values, which go to these offsets.
template <class Element>
void scatter(const double* values, std::span<const std::int64_t> offsets, std::byte* to) {
  for (const std::int64_t offset : offsets) {
    const auto element = static_cast<Element>(static_cast<float>(*values++));
    std::memcpy(to + offset * sizeof(Element), &element, sizeof(Element));
  }
}

// Without the processor's own conversion, this is a third of a network's loading.
// The loader picks a clone before ThreadSanitizer is ready, and would crash there.
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
[[gnu::target_clones("arch=x86-64-v3", "default")]]
#endif
void scatter_halves(const double* values, std::span<const std::int64_t> offsets, std::byte* to) {
  for (const std::int64_t offset : offsets) {
    const auto element = static_cast<Half>(static_cast<float>(*values++));
    std::memcpy(to + offset * sizeof(Half), &element, sizeof(Half));
  }
}

void pack(std::span<const double> values, const Layout& places, DataType type, std::byte* to) {
  const auto convert = type == DataType::Float16 ? scatter_halves
                       : type == DataType::Int8  ? scatter<std::int8_t>
                                                 : scatter<float>;
  // Filters are all laid out alike, so one's offsets serve for each.
  const bool has_blocks = places.shape.rank() > 1 && !values.empty();
  const std::vector<std::int64_t> offsets =
      offsets_of(has_blocks ? sliced(places, 0, 0, 1) : places);
  for (std::int64_t block = 0; block < (has_blocks ? places.shape[0] : 1); ++block) {
    const std::int64_t start = has_blocks ? block * places.strides[0] : 0;
    convert(values.data() + block * offsets.size(), offsets, to + start * size_of(type));
  }
}

}  // namespace

std::size_t likely_constant_bytes(const Graph& graph) {
  std::size_t bytes = 0;
  for (const Node& node : graph.nodes) {
    bytes += node.as<Constant>() ? node.shape.elements() * sizeof(float) + kStorageAlignment : 0;
  }
  return bytes;
}

View add_constant(Plan& plan, std::span<const double> values, const Shape& shape, DataType type,
                  const Layout& layout) {
  const Storage storage{.format = {type},
                        .elements = layout.shape.elements(),
                        .is_constant = true,
                        .offset = round_up(plan.constants.size(), kStorageAlignment)};
  plan.constants.resize(storage.offset + storage.elements * storage.element_bytes());
  pack(values, {shape, layout.strides}, type, plan.constants.data() + storage.offset);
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
