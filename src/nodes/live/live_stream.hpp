#pragma once

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>

#include "core/buffer_pool.hpp"
#include "core/ring.hpp"
#include "media/live/live_reader.hpp"
#include "runtime/stage_context.hpp"

namespace zerohop::nodes {

/// Where a live source's streams tell it of news. Its lock guards all their frames and reports.
struct Lobby {
  std::mutex mutex;
  std::condition_variable_any news;
};

/// One stream of a live source: a thread that decodes it, and the frames that wait to be taken. It
/// has buffers of its own, so that it can starve no other.
class LiveStreamThread final : private LiveHost {
 public:
  LiveStreamThread(const LiveSource& source, std::string name, std::int64_t max_frames,
                   Lobby& lobby, StageContext& stage);
  ~LiveStreamThread();
  LiveStreamThread(const LiveStreamThread&) = delete;
  LiveStreamThread& operator=(const LiveStreamThread&) = delete;

  const StageContext& lane() const { return stage_; }

  /// Any thread may call it once, first. It throws for a file that is nothing to read.
  void open();
  /// In place of `open`: it stays in the report, and gives no frame.
  void fail(const Error& error);

  // These are for the stage's thread.
  void add_to_run();
  void start();
  /// Asks its threads to end. They have when it has ended, or is destroyed.
  void stop() { stopping_.request_stop(); }
  void join();

  // These need the lobby's lock.
  const StreamStats& stats() const { return stats_; }
  bool has_frame() const { return !waiting_.empty(); }
  /// Its thread is done, and no frame is left.
  bool has_ended() const { return is_done_ && !has_frame(); }
  /// The next frame, or the newest if that is late. It adds what decoding took to `seconds`.
  Sample take(double& seconds);

 private:
  struct Waiting {
    Sample sample;
    double seconds = 0;
  };

  void read_all();
  void hand_over(Frame frame);
  void drop_oldest();
  void end(const std::string& problem);

  Queue& queue() override { return *queue_; }
  Buffer acquire(std::size_t size) override;
  std::stop_token stopping() const override { return stopping_.get_token(); }
  void warn(const std::string& message) override { stage_.journal().warn(message); }
  void chose_decoder(std::string decoder, std::string detail) override;
  void defer_error(const Error& error) override;
  void update(const std::function<void(StreamStats&)>& change) override;
  void count_dropped(int frames) override;
  bool make_room() override;
  void release_memory() override;

  LiveSource source_;
  std::int64_t max_frames_;
  Lobby& lobby_;
  StageContext& stage_;
  std::stop_source stopping_;
  std::unique_ptr<Queue> queue_;
  BufferPool buffers_;
  std::atomic<std::size_t> frame_bytes_ = 0;
  std::unique_ptr<FrameReader> reader_;
  std::shared_ptr<const Stream> stream_;

  StreamStats stats_;
  std::condition_variable_any taken_;
  Ring<Waiting> waiting_;
  /// Dropped frames take a number too.
  std::int64_t next_frame_ = 0;
  /// A frame has had to make way since the last was taken.
  bool has_overflowed_ = false;
  bool is_done_ = false;
  std::jthread thread_;
};

}  // namespace zerohop::nodes
