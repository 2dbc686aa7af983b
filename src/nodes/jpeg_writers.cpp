#include "nodes/jpeg_writers.hpp"

#include <algorithm>
#include <climits>

#include <fmt/format.h>

#include "core/cpu_device.hpp"
#include "core/files.hpp"
#include "core/options.hpp"

namespace zerohop::nodes {
namespace {

// On a GPU an image's kernels wait their turn among the network's, so many images go at once.
constexpr int kGpuThreads = 16;

}  // namespace

void JpegWriters::Writer::write(const ImageView& image) {
  const std::string_view file = compressor.compress(image);
  guard->refuse_input(path.c_str());
  OutputFile(path.c_str()).write(file);
}

JpegWriters::JpegWriters(int quality) : quality_(quality) {
  require_within("the JPEG quality", quality_, 1, 100);
}

void JpegWriters::open(StageContext& stage) {
  queue_ = &stage.queue();
  DeviceContext& device = queue_->device();
  const int wanted = device.device().kind == DeviceKind::Cuda ? kGpuThreads : available_cores();
  const int threads = std::min(wanted, stage.batch_size());
  for (int index = 0; index < threads; ++index) {
    writers_.push_back({.compressor = JpegCompressor(device, quality_), .guard = &stage.paths()});
    writers_.back().path.reserve(PATH_MAX);
  }
  workers_ = std::make_unique<WorkerPool>(threads);
  stage.journal().choose(
      {"JPEG encoder", writers_.front().compressor.name(), fmt::format("quality {}", quality_)});
}

void JpegWriters::reserve(const ImageView& image, bool layout_may_change) {
  for (Writer& writer : writers_) {
    writer.compressor.reserve(image, layout_may_change);
  }
}

}  // namespace zerohop::nodes
