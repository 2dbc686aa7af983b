#pragma once

#include "engine/onnx_file.hpp"

namespace zerohop::vino {

/// Whether OpenVINO's integer kernels give the right results for this QDQ file on this CPU. Without
/// VNNI, sums of products saturate at 16 bits; and OpenVINO 2026.3 miscomputes some layers whose
/// activations are signed. Either fault ruins a detector.
bool are_integer_kernels_sound(const OnnxFile& file);

}  // namespace zerohop::vino
