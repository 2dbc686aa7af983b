#pragma once

#include "media/frame_reader.hpp"

namespace zerohop {

/// Reads anything that FFmpeg does.
std::unique_ptr<FrameReader> open_video(const std::filesystem::path& path, ReaderHost& host,
                                        const ReaderOptions& options);

/// For a plan: whether a video could be cut. That depends on the file, and not on the machine.
Choice explain_cutting(const std::filesystem::path& path, std::int64_t max_frames);

}  // namespace zerohop
