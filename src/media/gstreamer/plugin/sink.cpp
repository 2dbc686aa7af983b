#include <cmath>
#include <new>
#include <utility>

#include <gst/app/gstappsrc.h>

#include "media/gstreamer/plugin/ends.hpp"
#include "media/gstreamer/plugin/layout.hpp"
#include "media/gstreamer/plugin/pipeline.hpp"

namespace zerohop::gst {
namespace {

constexpr int kMostWaiting = 8;

class AppsrcSink final : public Sink {
 public:
  explicit AppsrcSink(const std::string& launch)
      : pipeline_(launch, Pipeline::End::Appsrc), source_(GST_APP_SRC(pipeline_.own_end())) {
    g_object_set(source_, "format", GST_FORMAT_TIME, "block", FALSE, nullptr);
  }

  bool await_room(Patience patience) override {
    const auto has_room = [this] {
      return !info_ || gst_app_src_get_current_level_bytes(source_) < kMostWaiting * info_->size;
    };
    // One that has ended by itself drops what it is given.
    return pipeline_.heed_messages(has_room() ? Patience() : patience) || has_room();
  }

  void push(const Sample& sample) override {
    const Stream& stream = sample.stream_info();
    GstVideoInfo info = info_for(sample.image().view());
    gst_util_double_to_fraction(stream.fps, &info.fps_n, &info.fps_d);
    gst_util_double_to_fraction(stream.pixel_aspect, &info.par_n, &info.par_d);
    const bool is_first = !info_;
    if (!info_ || gst_video_info_is_equal(&*info_, &info) == 0) {
      const Owned<GstCaps> caps(gst_video_info_to_caps(&info));
      gst_app_src_set_caps(source_, caps.get());
      info_ = info;
    }
    if (is_first) {
      pipeline_.set_state(GST_STATE_PLAYING);
    }
    if (pipeline_.heed_messages()) {
      return;
    }

    GstBuffer* const buffer = gst_buffer_new_allocate(nullptr, info.size, nullptr);
    GstMapInfo bytes = GST_MAP_INFO_INIT;
    if (buffer == nullptr || gst_buffer_map(buffer, &bytes, GST_MAP_WRITE) == 0) {
      throw std::bad_alloc();
    }
    copy_pixels(sample.image().view(), view_of(info, bytes.data));
    gst_buffer_unmap(buffer, &bytes);
    GST_BUFFER_PTS(buffer) = std::llround(std::max(sample.time(), 0.0) * GST_SECOND);
    GST_BUFFER_DURATION(buffer) = std::llround(GST_SECOND / stream.fps);
    gst_app_src_push_buffer(source_, buffer);
  }

  bool await_end(Patience patience) override {
    if (!info_) {
      return true;
    }
    if (!std::exchange(is_ending_, true)) {
      gst_app_src_end_of_stream(source_);
    }
    return pipeline_.heed_messages(patience);
  }

 private:
  Pipeline pipeline_;
  GstAppSrc* source_;
  /// Of the last frame.
  std::optional<GstVideoInfo> info_;
  bool is_ending_ = false;
};

}  // namespace

std::unique_ptr<Sink> open_sink(const std::string& launch) {
  return std::make_unique<AppsrcSink>(launch);
}

}  // namespace zerohop::gst
