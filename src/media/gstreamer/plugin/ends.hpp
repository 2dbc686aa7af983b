#pragma once

#include "media/gstreamer/bridge.hpp"

// As Bridge describes them.

namespace zerohop::gst {

std::unique_ptr<Source> open_source(const std::string& launch, bool is_paced);
std::unique_ptr<Sink> open_sink(const std::string& launch);

}  // namespace zerohop::gst
