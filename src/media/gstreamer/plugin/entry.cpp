#include <fmt/format.h>

#include "media/gstreamer/plugin/ends.hpp"
#include "media/gstreamer/plugin/pipeline.hpp"

namespace zerohop::gst {
namespace {

std::string version() {
  return Owned<gchar>(gst_version_string()).get();
}

constexpr Bridge kBridge{version, open_source, open_sink};

}  // namespace

extern "C" const Bridge* zerohop_gstreamer_bridge() {
  GError* failure = nullptr;
  if (gst_init_check(nullptr, nullptr, &failure) == 0) {
    const Owned<GError> owned(failure);
    throw Error("resource.library",
                fmt::format("GStreamer did not start ({})", owned ? owned->message : ""),
                "check that gst-inspect-1.0 runs");
  }
  return &kBridge;
}

}  // namespace zerohop::gst
