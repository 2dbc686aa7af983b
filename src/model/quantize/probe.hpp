#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "model/quantize/frames.hpp"
#include "model/rewrite/draft.hpp"

// Running a network on ONNX Runtime's CPU provider, to look inside it.

namespace zerohop::quantize {

/// Gets the outputs for a batch, whose first `count` items are the next frames. The rest repeat
/// one.
using BatchVisitor = std::function<void(std::span<const Tensor> outputs, int count)>;

/// The batch is 1, unless the file fixes another.
void run_frames(const std::shared_ptr<const OnnxFile>& network, const Frames& frames,
                std::span<const int> which, const BatchVisitor& visit);

/// The network with these Float32 tensors as its outputs.
std::shared_ptr<const OnnxFile> exposing(rewrite::Draft draft,
                                         const std::vector<std::string>& tensors);

std::map<std::string, rewrite::Integers> measure_shapes(rewrite::Draft draft, const Frames& frames,
                                                        const std::vector<std::string>& tensors);

}  // namespace zerohop::quantize
