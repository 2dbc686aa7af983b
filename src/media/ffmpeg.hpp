#pragma once

#include <cstdarg>
#include <filesystem>
#include <memory>
#include <new>
#include <string>

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/hwcontext.h>
#include <libavutil/pixdesc.h>
#include <libswresample/swresample.h>
#include <libswscale/swscale.h>
}

// Ownership of FFmpeg's objects, in one place.

namespace zerohop::av {

struct Free {
  void operator()(AVBufferRef* buffer) const { av_buffer_unref(&buffer); }
  void operator()(AVCodecContext* codec) const { avcodec_free_context(&codec); }
  void operator()(AVCodecParameters* parameters) const { avcodec_parameters_free(&parameters); }
  void operator()(AVFrame* frame) const { av_frame_free(&frame); }
  void operator()(AVPacket* packet) const { av_packet_free(&packet); }
  void operator()(SwsContext* scaler) const { sws_freeContext(scaler); }
  void operator()(SwrContext* resampler) const { swr_free(&resampler); }
  void operator()(AVFormatContext* container) const;
  /// For one that avio_alloc_context made.
  void operator()(AVIOContext* bytes) const;
};

template <class T>
using Owned = std::unique_ptr<T, Free>;

/// Takes what an FFmpeg allocator returned.
template <class T>
Owned<T> own(T* allocated) {
  if (allocated == nullptr) {
    throw std::bad_alloc();
  }
  return Owned<T>(allocated);
}

/// For a call that can fail only for want of memory.
inline void require_memory(int status) {
  if (status < 0) {
    throw std::bad_alloc();
  }
}

class Options {
 public:
  Options() = default;
  ~Options() { av_dict_free(&entries_); }
  Options(const Options&) = delete;
  Options& operator=(const Options&) = delete;

  void set(const char* key, const char* value) { av_dict_set(&entries_, key, value, 0); }
  /// Adds each `key=value` of a list with commas.
  void parse(const char* list) { av_dict_parse_string(&entries_, list, "=", ",", 0); }
  AVDictionary** get() { return &entries_; }

 private:
  AVDictionary* entries_ = nullptr;
};

/// FFmpeg's words for a negative status.
std::string describe(int status);

/// A URL under which FFmpeg takes `path` as a file, even if it holds a colon.
std::string url_of(const std::filesystem::path& path);

/// FFmpeg's log is one for the whole process. What matters in it reaches users as our errors.
void silence_log();

/// While it lives, it notes whether `source` logs an error on this thread. Some demuxers say in no
/// other way that they skipped damage, or met the end too soon.
class ErrorWatch {
 public:
  explicit ErrorWatch(const void* source);
  ~ErrorWatch();
  ErrorWatch(const ErrorWatch&) = delete;
  ErrorWatch& operator=(const ErrorWatch&) = delete;

  bool has_seen_one() const { return has_seen_one_; }

 private:
  friend void silence_log();
  static void on_message(void* source, int level, const char* format, std::va_list values);

  const void* source_;
  bool has_seen_one_ = false;
};

}  // namespace zerohop::av
