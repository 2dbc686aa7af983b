#include "nodes/live/live_stream.hpp"

#include <algorithm>
#include <utility>

#include "core/heap.hpp"
#include "core/sample_internals.hpp"

namespace zerohop::nodes {
namespace {

/// Beyond those that wait: one being decoded, and some on their way through the run.
constexpr int kBuffersInFlight = 4;

}  // namespace

LiveStreamThread::LiveStreamThread(const LiveSource& source, std::string name,
                                   std::int64_t max_frames, Lobby& lobby, StageContext& stage)
    : source_(source),
      max_frames_(max_frames),
      lobby_(lobby),
      stage_(stage),
      buffers_(stage.queue().device(), Purpose::Device, {0, 0}),
      stats_{.name = std::move(name),
             .source = without_passwords(source.source),
             .is_camera = is_camera(source.source),
             .device = stage.device()},
      waiting_(stage.options().queue_depth) {}

LiveStreamThread::~LiveStreamThread() {
  join();
}

void LiveStreamThread::open() {
  stage_.queue().device().bind_thread();
  queue_ = stage_.queue().device().make_queue(Priority::High);
  reader_ = open_live(source_, *this);
  // A recording that is read flat out must be able to fill batches by itself.
  const bool is_paced = stats_.is_camera || source_.options.realtime;
  const int count = stage_.options().queue_depth + stage_.kept_of_a_stream() +
                    reader_->holding().needed + kBuffersInFlight +
                    (is_paced ? 0 : 2 * stage_.batch_size());
  buffers_.enlarge({count, count});
}

void LiveStreamThread::fail(const Error& error) {
  stage_.defer_error(error);
  end(error.what());
}

void LiveStreamThread::add_to_run() {
  Stream stream = reader_ ? reader_->describe() : Stream();
  stream.source = stats_.source;
  stream.name = stats_.name;
  stream.expected_frames = std::min(stream.expected_frames, max_frames_);
  stream_ = stage_.add_stream(std::move(stream));
  update([&](StreamStats& stats) { stats.id = stream_->id; });
}

void LiveStreamThread::start() {
  if (!reader_) {
    return;
  }
  thread_ = std::jthread([this] {
    std::string problem;
    try {
      queue_->device().bind_thread();
      read_all();
    } catch (const Cancelled&) {
      problem.clear();
    } catch (...) {
      const Error error = current_error(stage_.name());
      stage_.defer_error(error);
      problem = error.what();
    }
    stopping_.request_stop();
    reader_.reset();
    release_memory();
    end(problem);
  });
}

void LiveStreamThread::end(const std::string& problem) {
  const std::scoped_lock lock(lobby_.mutex);
  stats_.state = problem.empty() ? StreamState::Ended : StreamState::Failed;
  // A camera that was away when the run ended still says why.
  stats_.problem = problem.empty() ? stats_.problem : problem;
  is_done_ = true;
  lobby_.news.notify_all();
}

void LiveStreamThread::join() {
  stop();
  if (thread_.joinable()) {
    thread_.join();
  }
  const std::scoped_lock lock(lobby_.mutex);
  while (!waiting_.empty()) {
    waiting_.pop();
  }
}

void LiveStreamThread::read_all() {
  for (std::int64_t count = 0; count < max_frames_ && !stopping_.stop_requested(); ++count) {
    std::optional<Frame> frame = reader_->read();
    if (!frame) {
      return;
    }
    hand_over(std::move(*frame));
  }
}

void LiveStreamThread::hand_over(Frame frame) {
  std::unique_lock lock(lobby_.mutex);
  if (frame.arrival && waiting_.full()) {
    drop_oldest();
  }
  if (!taken_.wait(lock, stopping_.get_token(), [this] { return !waiting_.full(); })) {
    throw Cancelled();
  }
  stats_.size = frame.image.size();
  Sample sample(stream_, next_frame_++, frame.time, frame.image.size());
  sample.set_source(std::move(frame.source));
  sample.set_image(std::move(frame.image));
  if (frame.arrival) {
    SampleInternals::capture_time(sample) = frame.arrival->captured;
    SampleInternals::entered_at(sample) = frame.arrival->received;
  }
  waiting_.push({std::move(sample), frame.seconds});
  lobby_.news.notify_all();
}

void LiveStreamThread::drop_oldest() {
  waiting_.pop();
  has_overflowed_ = true;
  ++stats_.dropped_frames;
  stage_.journal().add_dropped(1);
}

Sample LiveStreamThread::take(double& seconds) {
  const Sample& oldest = waiting_.front().sample;
  if (has_overflowed_ ||
      (oldest.capture_time() && oldest.age() > source_.options.max_lag_seconds)) {
    while (waiting_.size() > 1) {
      drop_oldest();
    }
  }
  has_overflowed_ = false;
  Waiting next = waiting_.pop();
  seconds += next.seconds;
  ++stats_.frames;
  taken_.notify_all();
  return std::move(next.sample);
}

Buffer LiveStreamThread::acquire(std::size_t size) {
  std::optional<WarmUp> warm_up;
  if (frame_bytes_.exchange(size) != size) {
    warm_up.emplace();
  }
  return buffers_.acquire(size, stopping_.get_token());
}

bool LiveStreamThread::make_room() {
  if (!buffers_.has_free()) {
    const std::scoped_lock lock(lobby_.mutex);
    if (!waiting_.empty()) {
      drop_oldest();
    }
  }
  return buffers_.has_free();
}

void LiveStreamThread::release_memory() {
  if (frame_bytes_.exchange(0) > 0) {
    buffers_.release();
    release_free_memory();
  }
}

void LiveStreamThread::count_dropped(int frames) {
  const std::scoped_lock lock(lobby_.mutex);
  next_frame_ += frames;
  stats_.dropped_frames += frames;
  stage_.journal().add_dropped(frames);
}

void LiveStreamThread::defer_error(const Error& error) {
  stage_.defer_error(error);
  update([&](StreamStats& stats) { stats.problem = error.what(); });
}

void LiveStreamThread::update(const std::function<void(StreamStats&)>& change) {
  const std::scoped_lock lock(lobby_.mutex);
  change(stats_);
}

void LiveStreamThread::chose_decoder(std::string decoder, std::string detail) {
  stage_.journal().choose({"decoder for " + stats_.source, std::move(decoder), std::move(detail)});
}

}  // namespace zerohop::nodes
