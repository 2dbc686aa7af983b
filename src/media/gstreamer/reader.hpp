#pragma once

#include <memory>
#include <string>

#include "media/live/live_reader.hpp"

namespace zerohop::gst {

/// A live pipeline is a camera, which is started again if it fails. Any other is a recording.
std::unique_ptr<FrameReader> open_reader(const std::string& launch, const LiveOptions& options,
                                         LiveHost& host);

}  // namespace zerohop::gst
