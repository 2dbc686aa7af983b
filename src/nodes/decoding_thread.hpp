#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "core/bounded_queue.hpp"
#include "core/buffer_pool.hpp"
#include "media/frame_reader.hpp"
#include "runtime/stage_context.hpp"

namespace zerohop {

/// Reads one input ahead of the run, on a thread of its own. Its failure ends only its stream.
class DecodingThread final : private ReaderHost {
 public:
  /// The frames that wait between the thread and its consumer, apart from the reader's spares.
  static constexpr int kReadAhead = 2;

  struct Decoded {
    Frame frame;
    /// What decoding it took, without waits for memory.
    double seconds = 0;
  };

  DecodingThread(const std::filesystem::path& path, const ReaderOptions& options,
                 StageContext& stage);
  ~DecodingThread();
  DecodingThread(const DecodingThread&) = delete;
  DecodingThread& operator=(const DecodingThread&) = delete;

  // Before `start` alone.
  Stream describe() const { return reader_->describe(); }
  FrameReader::Holding holding() const { return reader_->holding(); }

  /// `all_spares` is the sum of Holding::spare over the readers that share `buffers`.
  void start(BufferPool& buffers, int all_spares, std::int64_t max_frames);
  /// Ends the thread, and drops what it has read ahead.
  void stop();

  /// Closed after the last frame.
  BoundedQueue<Decoded>& frames() { return frames_; }
  /// Once they are closed: what ended the stream early, if anything did.
  const std::string& failure() const { return failure_; }
  /// And the last loss that it went on after.
  std::string loss() const;

 private:
  void read_all(std::int64_t max_frames);

  Queue& queue() override { return *queue_; }
  Buffer acquire(std::size_t size) override;
  int spare_buffers(std::size_t size) override;
  std::stop_token stopping() const override { return stopping_.get_token(); }
  void warn(const std::string& message) override { stage_.journal().warn(message); }
  void report(const Choice& choice) override { stage_.journal().choose(choice); }
  void chose_decoder(std::string decoder, std::string detail) override;
  void defer_error(const Error& error) override;

  std::string source_;
  BufferPool* buffers_ = nullptr;
  StageContext& stage_;
  std::stop_source stopping_;
  std::unique_ptr<Queue> queue_;
  std::unique_ptr<FrameReader> reader_;
  BoundedQueue<Decoded> frames_;
  int own_spares_ = 0;
  int all_spares_ = 0;
  std::atomic<std::size_t> last_size_ = 0;
  std::atomic<double> seconds_waited_ = 0;
  /// It guards the next two.
  mutable std::mutex mutex_;
  std::string last_decoder_;
  std::string loss_;
  std::string failure_;
  std::jthread thread_;
};

}  // namespace zerohop
