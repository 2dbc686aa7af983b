#include "nodes/decoding_thread.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "core/stopwatch.hpp"

namespace zerohop {

DecodingThread::DecodingThread(const std::filesystem::path& path, const ReaderOptions& options,
                               StageContext& stage)
    : source_(path),
      stage_(stage),
      queue_(stage.queue().device().make_queue(Priority::High)),
      reader_(open_reader(path, *this, options)),
      frames_(kReadAhead + reader_->holding().spare) {}

DecodingThread::~DecodingThread() {
  stop();
}

void DecodingThread::start(BufferPool& buffers, int all_spares, std::int64_t max_frames) {
  buffers_ = &buffers;
  own_spares_ = reader_->holding().spare;
  all_spares_ = all_spares;
  thread_ = std::jthread([this, max_frames] {
    try {
      queue_->device().bind_thread();
      read_all(max_frames);
      if (const std::optional<Choice> conclusion = reader_->conclusion()) {
        report(*conclusion);
      }
    } catch (const Cancelled&) {
      frames_.cancel();
    } catch (...) {
      const Error error = current_error(stage_.name());
      failure_ = error.what();
      stage_.defer_error(error);
    }
    frames_.close();
    // The reader waits for its own threads, which may be waiting for buffers.
    stopping_.request_stop();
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
    Decoded decoded{std::move(*frame),
                    std::max(clock.seconds() - seconds_waited_.exchange(0), 0.0)};
    if (!frames_.push({&decoded, 1}, kReadAhead + reader_->spares_to_queue())) {
      return;
    }
  }
}

Buffer DecodingThread::acquire(std::size_t size) {
  std::optional<WarmUp> warm_up;
  if (last_size_.exchange(size) != size) {
    warm_up.emplace();
  }
  const Stopwatch clock;
  Buffer buffer = buffers_->acquire(size, stopping_.get_token());
  seconds_waited_ += clock.seconds();
  return buffer;
}

int DecodingThread::spare_buffers(std::size_t size) {
  return static_cast<int>(std::int64_t{buffers_->spares_for(size)} * own_spares_ / all_spares_);
}

void DecodingThread::defer_error(const Error& error) {
  stage_.defer_error(error);
  const std::scoped_lock lock(mutex_);
  loss_ = error.what();
}

std::string DecodingThread::loss() const {
  const std::scoped_lock lock(mutex_);
  return loss_;
}

// Each decoder of a file that is cut says the same, and some start late.
void DecodingThread::chose_decoder(std::string decoder, std::string detail) {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(last_decoder_, decoder) != decoder) {
    report({"decoder for " + source_, std::move(decoder), std::move(detail)});
  }
}

}  // namespace zerohop
