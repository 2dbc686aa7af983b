#include "media/ffmpeg.hpp"

#include <array>
#include <mutex>

namespace zerohop::av {
namespace {

thread_local ErrorWatch* current_watch = nullptr;

}  // namespace

void Free::operator()(AVFormatContext* container) const {
  if (container->iformat != nullptr) {
    avformat_close_input(&container);
    return;
  }
  if ((container->flags & AVFMT_FLAG_CUSTOM_IO) == 0) {
    avio_closep(&container->pb);
  }
  avformat_free_context(container);
}

void Free::operator()(AVIOContext* bytes) const {
  av_free(bytes->buffer);
  avio_context_free(&bytes);
}

std::string describe(int status) {
  std::array<char, AV_ERROR_MAX_STRING_SIZE> text{};
  av_strerror(status, text.data(), text.size());
  return text.data();
}

std::string url_of(const std::filesystem::path& path) {
  return "file:" + path.string();
}

void silence_log() {
  static std::once_flag once;
  std::call_once(once, [] {
    av_log_set_level(AV_LOG_QUIET);
    av_log_set_callback(ErrorWatch::on_message);
  });
}

ErrorWatch::ErrorWatch(const void* source) : source_(source) {
  current_watch = this;
}

ErrorWatch::~ErrorWatch() {
  current_watch = nullptr;
}

void ErrorWatch::on_message(void* source, int level, const char* format, std::va_list values) {
  if (current_watch != nullptr && source == current_watch->source_ && level <= AV_LOG_ERROR) {
    current_watch->has_seen_one_ = true;
  }
  // A program that raises the level again still gets its log.
  av_log_default_callback(source, level, format, values);
}

}  // namespace zerohop::av
