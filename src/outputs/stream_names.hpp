#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "zerohop/sample.hpp"

namespace zerohop {

/// A file's stem, a folder's name, or an address's host and the last part of its path.
std::string default_name(const std::string& source);
/// Adds its place in the list to each name that several share.
std::vector<std::string> made_unique(std::vector<std::string> names);

/// Its name, as one part of a path.
std::string file_name_of(const Stream& stream);
/// The same, and different for each.
std::vector<std::string> stream_names(std::span<const std::shared_ptr<const Stream>> streams);

/// Such as `000012`. A frame's picture, labels and crops, and COCO's name for it, all start so.
void append_frame_name(std::string& out, std::int64_t frame);

}  // namespace zerohop
