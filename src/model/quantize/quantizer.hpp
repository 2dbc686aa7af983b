#pragma once

#include <functional>
#include <memory>

#include "model/quantize/frames.hpp"
#include "model/recipe.hpp"
#include "zerohop/quantize.hpp"

namespace zerohop::quantize {

using ProgressHandler = std::function<void(const QuantizeProgress&)>;

struct Quantized {
  std::shared_ptr<const OnnxFile> network;
  /// With all but the objects.
  QuantizeReport report;
};

/// Throws what `quantized` would for the file alone, before any frame is read.
void require_quantizable(const OnnxFile& file);

Quantized quantized(const Recipe& recipe, const Frames& frames, bool searches,
                    const ProgressHandler& on_progress);

}  // namespace zerohop::quantize
