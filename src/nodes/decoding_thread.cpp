#include "nodes/decoding_thread.hpp"

#include <optional>
#include <utility>

#include "core/stopwatch.hpp"

namespace zerohop {

DecodingThread::DecodingThread(const std::filesystem::path& path, const ReaderOptions& options,
                               StageContext& stage)
    : source_(path),
      stage_(stage),
      queue_(stage.queue().device().make_queue(Priority::High)),
      reader_(open_reader(path, *this, options)) {}

DecodingThread::~DecodingThread() {
  stop();
}

void DecodingThread::start(BufferPool& buffers, std::int64_t max_frames) {
  buffers_ = &buffers;
  thread_ = std::jthread([this, max_frames] {
    try {
      queue_->device().bind_thread();
      read_all(max_frames);
    } catch (const Cancelled&) {
      frames_.cancel();
    } catch (...) {
      stage_.defer_error(current_error(stage_.name()));
    }
    frames_.close();
    reader_.reset();
  });
}

void DecodingThread::stop() {
  stopping_.request_stop();
  frames_.cancel();
  if (thread_.joinable()) {
    thread_.join();
  }
}

void DecodingThread::read_all(std::int64_t max_frames) {
  for (std::int64_t count = 0; count < max_frames; ++count) {
    const Stopwatch clock;
    std::optional<Frame> frame = reader_->read();
    if (!frame) {
      return;
    }
    Decoded decoded{std::move(*frame), clock.seconds() - std::exchange(seconds_waited_, 0)};
    if (!frames_.push({&decoded, 1})) {
      return;
    }
  }
}

Buffer DecodingThread::acquire(std::size_t size) {
  std::optional<WarmUp> warm_up;
  if (std::exchange(last_size_, size) != size) {
    warm_up.emplace();
  }
  const Stopwatch clock;
  Buffer buffer = buffers_->acquire(size, stopping_.get_token());
  seconds_waited_ += clock.seconds();
  return buffer;
}

void DecodingThread::chose_decoder(std::string decoder, std::string detail) {
  stage_.journal().choose({"decoder for " + source_, std::move(decoder), std::move(detail)});
}

}  // namespace zerohop
