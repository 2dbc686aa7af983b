#pragma once

#include "media/frame_reader.hpp"

namespace zerohop {

/// Reads anything that FFmpeg does, still images too.
std::unique_ptr<FrameReader> open_video(const std::filesystem::path& path, ReaderHost& host,
                                        DecodeMode mode);

}  // namespace zerohop
