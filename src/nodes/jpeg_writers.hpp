#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/worker_pool.hpp"
#include "media/jpeg_compressor.hpp"
#include "runtime/stage_context.hpp"

namespace zerohop::nodes {

/// Threads that turn a node's images into JPEG files.
class JpegWriters {
 public:
  /// What one thread has.
  struct Writer {
    JpegCompressor compressor;
    const PathGuard* guard = nullptr;
    /// The file that `write` makes.
    std::string path;

    void write(const ImageView& image);
  };

  /// Throws misconfig.option for a quality that JPEG does not have.
  explicit JpegWriters(int quality);

  void open(StageContext& stage);

  /// Allocates now what writing an image like this one would.
  void reserve(const ImageView& image, bool layout_may_change);

  /// Waits for the stage's queue, and then calls `body(item, writer)` for each item below `count`.
  template <class Body>
  void for_each(int count, const Body& body) {
    queue_->synchronize();
    workers_->for_each(count, [&](int item, int worker) {
      queue_->device().bind_thread();
      body(item, writers_[worker]);
    });
  }

 private:
  int quality_;
  Queue* queue_ = nullptr;
  std::vector<Writer> writers_;
  std::unique_ptr<WorkerPool> workers_;
};

}  // namespace zerohop::nodes
