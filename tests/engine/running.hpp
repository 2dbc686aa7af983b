#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "engine/native/native_network.hpp"
#include "engine/network.hpp"

namespace zerohop::testing {

/// The elements of one item's tensor, in row-major order.
using Values = std::vector<float>;
/// An item's outputs.
using Result = std::vector<Values>;

/// Seeded values from 0 to `largest` that FP16 holds exactly.
std::vector<Values> make_items(int count, const Shape& shape, float largest = 1);

/// Runs the items through a network of one input, on any device and whatever its strides.
std::vector<Result> run_items(Queue& queue, Network& network, const std::vector<Values>& items);

/// The oracle: ONNX Runtime on the CPU, with each item alone.
std::vector<Result> reference_results(const std::shared_ptr<const OnnxFile>& file,
                                      const Shape& shape, const std::vector<Values>& items);

/// The native engine on a GPU, or its interpreter on the CPU.
std::unique_ptr<native::NativeNetwork> open_native(Queue& queue, const OnnxFile& file,
                                                   const Shape& shape, int batch,
                                                   const std::filesystem::path& cache_folder = {});

/// The largest error of an element, as a share of its size plus that of a typical one in its
/// tensor. Infinite if the sizes differ or an element is not a number.
double worst_error(const std::vector<Result>& actual, const std::vector<Result>& expected);

}  // namespace zerohop::testing
