#pragma once

#include <string>

#include "media/ffmpeg.hpp"
#include "zerohop/sample.hpp"

// What files and cameras have in common, once FFmpeg has opened them.

namespace zerohop {

/// Decodes a few frames to learn the tracks' formats, and returns FFmpeg's status.
int look_into_tracks(AVFormatContext& container);
/// The one that a player shows. Throws codec.no_video.
AVStream& main_video_of(const AVFormatContext& container, const std::string& source);
Stream describe_track(AVFormatContext& container, AVStream& track, const std::string& source);

}  // namespace zerohop
