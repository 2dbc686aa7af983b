#pragma once

#include <memory>

#include "media/live/live_reader.hpp"

namespace zerohop {

/// An image or a folder of images, paced and repeated as the options say.
std::unique_ptr<FrameReader> open_stills_player(const LiveSource& source, LiveHost& host);

}  // namespace zerohop
