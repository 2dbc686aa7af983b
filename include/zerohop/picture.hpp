#pragma once

#include "zerohop/sample.hpp"

namespace zerohop {

/// A result's image with its objects, lines and zones drawn, as a JPEG file. All of it must be on
/// the host. It is for looking at a frame now and then; for every frame, use nodes::Draw.
Buffer to_jpeg(const Sample& sample);

}  // namespace zerohop
