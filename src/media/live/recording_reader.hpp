#pragma once

#include "media/live/live_reader.hpp"

namespace zerohop {

/// For a file or a folder that is neither paced nor repeated: it gives what a run of files alone
/// would.
std::unique_ptr<FrameReader> open_recording(const LiveSource& source, LiveHost& host);

}  // namespace zerohop
