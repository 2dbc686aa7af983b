#pragma once

#include <string_view>

#include "model/quantize/frames.hpp"
#include "model/rewrite/draft.hpp"
#include "zerohop/error.hpp"

namespace zerohop::quantize {

/// `reason` follows "since".
Error not_quantizable(const OnnxFile& file, std::string_view reason, const std::string& remedy);

/// A draft of the network in FP32. Throws model.quantized or model.not_quantizable.
rewrite::Draft float_draft(const OnnxFile& file);

/// Brings it to opset 13 at least, the first with a scale for each channel.
void upgrade_opset(rewrite::Draft& draft, const Frames& frames);

}  // namespace zerohop::quantize
