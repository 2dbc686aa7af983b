#pragma once

#include <algorithm>
#include <vector>

#include "engine/model_builder.hpp"
#include "zerohop/zerohop.hpp"

// Networks and inputs whose results are known exactly, even in FP16.

namespace zerohop::testing {

inline constexpr std::int64_t kOpen = Shape::kDynamic;

/// With one cache for the whole program, so that a GPU tunes each toy once.
Model open_model(const ModelBuilder& builder, ModelOptions options = {});

/// YOLOv8's layout, for 64x64. It gives each cell of 8x8 pixels that is red or green as a box. Its
/// masks, for a batch of 1, are of all that is red or green.
void build_cell_finder(ModelBuilder& model, std::int64_t exported_batch = 1,
                       bool has_masks = false);

struct Arithmetic {
  std::string left;
  std::string right;
  std::string sum;
  std::string product;
};

/// Both inputs and both outputs have `shape`. The native engine can run it.
Arithmetic build_arithmetic(ModelBuilder& model, const Shape& shape);

/// Black, with one red and one green rectangle.
Image picture(Size size, Box red, Box green);

inline constexpr Size kScene{128, 64};
inline constexpr Box kRed{32, 16, 48, 32};
inline constexpr Box kGreen{96, 32, 112, 48};

inline Image scene() {
  return picture(kScene, kRed, kGreen);
}

std::vector<Box> boxes_of(const Sample& sample);

template <class T = float>
Tensor tensor_of(const Shape& shape, const std::vector<T>& values,
                 DataType type = DataType::Float32) {
  Tensor tensor = Tensor::allocate(type, shape);
  std::ranges::copy(values, tensor.data<T>());
  return tensor;
}

/// Float32 that counts up from `first`.
Tensor ramp(const Shape& shape, float first = 0);

template <class T = float>
std::vector<T> elements_of(const Tensor& tensor) {
  return {tensor.data<T>(), tensor.data<T>() + tensor.shape().elements()};
}

/// Each choice of a back end, as `choice: detail` on a line.
std::string backends_in(const std::vector<Choice>& choices);

}  // namespace zerohop::testing
