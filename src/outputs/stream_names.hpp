#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "zerohop/sample.hpp"

namespace zerohop {

/// A different name for each stream's outputs: its file's stem or its folder's name, with the
/// stream's number added where several share one.
std::vector<std::string> stream_names(std::span<const std::shared_ptr<const Stream>> streams);

/// Such as `000012`. A frame's picture, labels and crops, and COCO's name for it, all start so.
void append_frame_name(std::string& out, std::int64_t frame);

}  // namespace zerohop
