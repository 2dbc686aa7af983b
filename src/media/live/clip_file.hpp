#pragma once

#include <filesystem>
#include <span>

#include "media/live/coded_frame.hpp"

namespace zerohop {

/// Whether one file can hold the frames of both.
bool can_follow(const CodedFrame& first, const CodedFrame& later);

/// Writes an MP4 that starts at time 0 with the first frame, which is a keyframe. Readers see all
/// of the file or none.
void write_clip(const std::filesystem::path& path, std::span<const CodedFrame> frames);

}  // namespace zerohop
