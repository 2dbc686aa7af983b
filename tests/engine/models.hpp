#pragma once

#include "engine/model_builder.hpp"

// Miniatures of the blocks that detectors are made of.

namespace zerohop::testing {

/// One convolution and SiLU, from 3 channels to 8.
void build_one_layer(ModelBuilder& model, const Shape& input);

/// Split-and-stack blocks, a pooling pyramid, upsampling and a head that turns bins into boxes, for
/// 32x32 images. The output is [batch, 4 + classes, 80], with `batch` written into its constants.
void build_detector(ModelBuilder& model, int classes, int batch = 1);

/// Two-headed attention with a depthwise position term, for [1, 16, height, width].
void build_attention(ModelBuilder& model, int height, int width);

/// A Focus stem, separable convolutions and a head of 4 + 1 + 3 channels, for [1, 3, 24, 40].
void build_focus_detector(ModelBuilder& model);

/// A ResNet's stem, two bottlenecks, mean and dense layer, for [batch, 3, 32, 32].
void build_residual_classifier(ModelBuilder& model, int batch);

/// Works its shapes and a grid out from the input, as a dynamic export does.
void build_dynamic_head(ModelBuilder& model);

/// A seeded tangle of layers and rearrangements with awkward sizes, for [1, 5, 6, 10].
void build_tangle(ModelBuilder& model, unsigned seed);

}  // namespace zerohop::testing
