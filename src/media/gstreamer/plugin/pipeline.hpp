#pragma once

#include <memory>
#include <string>

#include <gst/gst.h>

#include "media/gstreamer/bridge.hpp"
#include "zerohop/error.hpp"

namespace zerohop::gst {

struct Release {
  void operator()(GstElement* element) const { gst_object_unref(element); }
  void operator()(GstBus* bus) const { gst_object_unref(bus); }
  void operator()(GstCaps* caps) const { gst_caps_unref(caps); }
  void operator()(GstSample* sample) const { gst_sample_unref(sample); }
  void operator()(GstMessage* message) const { gst_message_unref(message); }
  void operator()(GError* error) const { g_error_free(error); }
  void operator()(gchar* text) const { g_free(text); }
};

template <class T>
using Owned = std::unique_ptr<T, Release>;

inline GstClockTime nanoseconds_in(Patience patience) {
  return patience.count() * GST_MSECOND;
}

/// The user's part of a pipeline, with zerohop's element at one end of it.
class Pipeline {
 public:
  enum class End { Appsink, Appsrc };

  /// It adds that element and a videoconvert, unless `launch` has its own there.
  Pipeline(const std::string& launch, End end);
  ~Pipeline();
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;

  GstElement* element() const { return pipeline_.get(); }
  GstElement* own_end() const { return own_end_.get(); }

  GstStateChangeReturn set_state(GstState state);
  /// Throws the pipeline's error, if it has one. True once all of it has met the stream's end.
  bool heed_messages(Patience patience = {});

  Error error(const char* code, const std::string& fault, const char* remedy) const;

 private:
  Error refusal(const GError& failure) const;
  Error failure_in(GstMessage& message) const;

  std::string shown_;
  Owned<GstElement> pipeline_;
  Owned<GstElement> own_end_;
  Owned<GstBus> bus_;
  bool has_ended_ = false;
};

}  // namespace zerohop::gst
