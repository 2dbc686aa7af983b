#pragma once

#include <vector>

#include "media/frame_reader.hpp"

namespace zerohop {

/// Reads image files as the frames of one stream. One that fails is reported and passed over.
std::unique_ptr<FrameReader> open_images(const std::filesystem::path& source,
                                         std::vector<std::string> files, ReaderHost& host,
                                         const ReaderOptions& options);

}  // namespace zerohop
