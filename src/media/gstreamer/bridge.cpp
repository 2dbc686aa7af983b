#include "media/gstreamer/bridge.hpp"

#include <fmt/format.h>

#include "core/shared_library.hpp"
#include "zerohop/error.hpp"

namespace zerohop::gst {
namespace {

const Bridge& load() {
  const SharedLibrary plugin(own_library_folder() / "libzerohop_gstreamer.so");
  if (!plugin.is_loaded()) {
    throw Error("resource.library",
                fmt::format("the GStreamer plug-in did not load ({})", plugin.failure()),
                "install GStreamer and its base plug-ins; in a checkout, run ./dev extras");
  }
  return *plugin.function<const Bridge* (*)()>(kEntryName)();
}

}  // namespace

const Bridge& bridge() {
  static const Bridge& loaded = load();
  return loaded;
}

}  // namespace zerohop::gst
