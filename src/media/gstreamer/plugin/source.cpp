#include <algorithm>
#include <cmath>
#include <utility>

#include <gst/app/gstappsink.h>

#include "core/stopwatch.hpp"
#include "media/gstreamer/plugin/ends.hpp"
#include "media/gstreamer/plugin/layout.hpp"
#include "media/gstreamer/plugin/pipeline.hpp"

namespace zerohop::gst {
namespace {

/// A sample whose bytes can be read.
struct Mapped {
  explicit Mapped(Owned<GstSample> taken) : sample(std::move(taken)) {
    is_readable = buffer != nullptr && gst_buffer_map(buffer, &bytes, GST_MAP_READ) != 0;
  }

  ~Mapped() {
    if (is_readable) {
      gst_buffer_unmap(buffer, &bytes);
    }
  }

  Mapped(const Mapped&) = delete;
  Mapped& operator=(const Mapped&) = delete;

  Owned<GstSample> sample;
  GstBuffer* buffer = gst_sample_get_buffer(sample.get());
  GstMapInfo bytes = GST_MAP_INFO_INIT;
  bool is_readable = false;
};

class AppsinkSource final : public Source {
 public:
  AppsinkSource(const std::string& launch, bool is_paced)
      : pipeline_(launch, Pipeline::End::Appsink), sink_(GST_APP_SINK(pipeline_.own_end())) {
    const Owned<GstCaps> caps(gst_caps_from_string(kReadableCaps));
    gst_app_sink_set_caps(sink_, caps.get());
    gst_app_sink_set_max_buffers(sink_, 2);
    gst_base_sink_set_sync(GST_BASE_SINK(sink_), is_paced ? TRUE : FALSE);
    is_live_ = pipeline_.set_state(GST_STATE_PAUSED) == GST_STATE_CHANGE_NO_PREROLL;
  }

  bool is_live() const override { return is_live_; }

  Stream describe(Patience patience) override {
    constexpr Patience kBetweenLooks(20);
    Stream stream;
    Owned<GstSample> first;
    const double seconds = std::chrono::duration<double>(patience).count();
    for (const Stopwatch waited; !is_live_ && !first && waited.seconds() < seconds;) {
      first.reset(gst_app_sink_try_pull_preroll(sink_, nanoseconds_in(kBetweenLooks)));
      // After an error the stream ends too, and it returns at once.
      pipeline_.heed_messages(first ? Patience() : kBetweenLooks);
      if (gst_app_sink_is_eos(sink_) != 0) {
        break;
      }
    }
    if (!first) {
      return stream;
    }
    const GstVideoInfo info = info_in(*first);
    stream.fps = info.fps_n > 0 && info.fps_d > 0 ? 1.0 * info.fps_n / info.fps_d : stream.fps;
    stream.pixel_aspect = info.par_n > 0 && info.par_d > 0 ? 1.0 * info.par_n / info.par_d : 1;
    if (gint64 length = 0;
        gst_element_query_duration(pipeline_.element(), GST_FORMAT_TIME, &length) != 0) {
      stream.expected_frames = std::max(0LL, std::llround(stream.fps * length / GST_SECOND));
    }
    return stream;
  }

  std::optional<Picture> pull(Patience patience) override {
    if (!std::exchange(is_playing_, true)) {
      pipeline_.set_state(GST_STATE_PLAYING);
    }
    // What came before an error is good, so that is looked for only once none is left.
    if (Owned<GstSample> sample{gst_app_sink_try_pull_sample(sink_, nanoseconds_in(patience))}) {
      return picture_of(std::move(sample));
    }
    has_ended_ = pipeline_.heed_messages(gst_app_sink_is_eos(sink_) != 0 ? patience : Patience());
    return std::nullopt;
  }

  bool has_ended() const override { return has_ended_; }

 private:
  GstVideoInfo info_in(GstSample& sample) const {
    GstVideoInfo info;
    const GstCaps* const caps = gst_sample_get_caps(&sample);
    if (caps == nullptr || gst_video_info_from_caps(&info, caps) == 0) {
      throw pipeline_.error("codec.negotiation", "its frames have no size or no format",
                            "name them in caps, or add a parser");
    }
    return info;
  }

  Picture picture_of(Owned<GstSample> sample) const {
    GstVideoInfo info = info_in(*sample);
    const auto mapped = std::make_shared<Mapped>(std::move(sample));
    if (!mapped->is_readable) {
      throw pipeline_.error("codec.negotiation", "its frames are not in system memory",
                            "end it with the converter that brings them there");
    }
    // A driver may pad its rows and planes as it likes.
    if (const GstVideoMeta* const own = gst_buffer_get_video_meta(mapped->buffer)) {
      std::copy_n(own->offset, GST_VIDEO_MAX_PLANES, info.offset);
      std::copy_n(own->stride, GST_VIDEO_MAX_PLANES, info.stride);
    } else if (mapped->bytes.size < info.size) {
      throw pipeline_.error("codec.negotiation", "a buffer is smaller than its caps say",
                            "correct the caps, or add a parser");
    }
    const Buffer bytes({mapped, mapped->bytes.data}, mapped->bytes.size);
    Picture picture{Image(bytes, view_of(info, mapped->bytes.data))};
    const GstClockTime time =
        gst_segment_to_running_time(gst_sample_get_segment(mapped->sample.get()), GST_FORMAT_TIME,
                                    GST_BUFFER_PTS(mapped->buffer));
    if (GST_CLOCK_TIME_IS_VALID(time)) {
      picture.time = std::chrono::nanoseconds(time);
    }
    return picture;
  }

  Pipeline pipeline_;
  GstAppSink* sink_;
  bool is_live_ = false;
  bool is_playing_ = false;
  bool has_ended_ = false;
};

}  // namespace

std::unique_ptr<Source> open_source(const std::string& launch, bool is_paced) {
  return std::make_unique<AppsinkSource>(launch, is_paced);
}

}  // namespace zerohop::gst
