#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <ranges>
#include <vector>

#include "core/cuda/cuda_support.hpp"
#include "core/implementations.hpp"
#include "media/cuda/nvjpeg_support.hpp"
#include "media/gpu_jpeg_decoder.hpp"

namespace zerohop {
namespace {

const unsigned char* bytes_of(const JpegJob& job) {
  return reinterpret_cast<const unsigned char*>(job.file.data());
}

/// One of nvJPEG's back ends. It takes the jobs that it can decode, and leaves the rest.
class Backend {
 public:
  Backend(DeviceContext& device, nvjpegBackend_t kind, const char* name)
      : queue_(device.make_queue(Priority::High)), kind_(kind), name_(name) {}

  void decode(std::span<JpegJob* const> jobs) {
    const std::scoped_lock lock(mutex_);
    taken_.clear();
    for (JpegJob* job : jobs) {
      if (job->decoder == nullptr && is_available() && supports(*job)) {
        taken_.push_back(job);
      }
    }
    if (taken_.empty() || try_batch(taken_)) {
      return;
    }
    // One bad file fails its batch, and must not decide how the others are decoded.
    for (JpegJob* const& job : taken_) {
      try_batch({&job, 1});
    }
  }

 private:
  bool is_available() {
    if (!started_) {
      started_ = true;
      // Interpolated chroma is what libjpeg-turbo gives. A card without the unit refuses here.
      const unsigned flags = NVJPEG_FLAGS_UPSAMPLING_WITH_INTERPOLATION;
      if (nvjpegCreateEx(kind_, nullptr, nullptr, flags, library_.out()) == NVJPEG_STATUS_SUCCESS) {
        check(nvjpegJpegStateCreate(library_.get(), state_.out()), "start a decoder");
        check(nvjpegJpegStreamCreate(library_.get(), header_.out()), "start a parser");
      }
    }
    return header_.get() != nullptr;
  }

  bool supports(const JpegJob& job) const {
    int unsupported = 1;
    return nvjpegJpegStreamParseHeader(library_.get(), bytes_of(job), job.file.size(),
                                       header_.get()) == NVJPEG_STATUS_SUCCESS &&
           nvjpegDecodeBatchedSupported(library_.get(), header_.get(), &unsupported) ==
               NVJPEG_STATUS_SUCCESS &&
           unsupported == 0;
  }

  bool try_batch(std::span<JpegJob* const> jobs) {
    // The hardware takes long to prepare for another count, and no longer to decode a file twice.
    const bool repeats_last = kind_ == NVJPEG_BACKEND_HARDWARE;
    const std::size_t count = std::max(jobs.size(), repeats_last ? initialised_for_ : 0);
    files_.clear();
    lengths_.clear();
    images_.clear();
    for (std::size_t index = 0; index < count; ++index) {
      const JpegJob& job = *jobs[std::min(index, jobs.size() - 1)];
      files_.push_back(bytes_of(job));
      lengths_.push_back(job.file.size());
      images_.push_back({{job.rgb.as<unsigned char>()}, {std::size_t{3} * job.size.width}});
    }
    if (initialised_for_ != count) {
      check(nvjpegDecodeBatchedInitialize(library_.get(), state_.get(), static_cast<int>(count), 1,
                                          NVJPEG_OUTPUT_RGBI),
            "prepare a batch");
      initialised_for_ = count;
    }
    const nvjpegStatus_t status =
        nvjpegDecodeBatched(library_.get(), state_.get(), files_.data(), lengths_.data(),
                            images_.data(), stream_of(*queue_));
    queue_->synchronize();
    if (status != NVJPEG_STATUS_SUCCESS) {
      // nvJPEG wants the state initialised again after a failure.
      initialised_for_ = 0;
      return false;
    }
    for (JpegJob* job : jobs) {
      job->decoder = name_;
      queue_->device().counters().bytes_to_device += job->file.size();
    }
    return true;
  }

  std::mutex mutex_;
  std::unique_ptr<Queue> queue_;
  nvjpegBackend_t kind_;
  const char* name_;
  bool started_ = false;
  NvjpegLibrary library_;
  NvjpegOwned<nvjpegJpegState_t, nvjpegJpegStateDestroy> state_;
  NvjpegOwned<nvjpegJpegStream_t, nvjpegJpegStreamDestroy> header_;
  std::size_t initialised_for_ = 0;
  std::vector<JpegJob*> taken_;
  std::vector<const unsigned char*> files_;
  std::vector<std::size_t> lengths_;
  std::vector<nvjpegImage_t> images_;
};

/// A back end is slow to open, so readers share a few. While one waits for the network to let its
/// colour kernel in, the others keep the engines busy.
std::shared_ptr<Backend> shared_hardware(DeviceContext& device) {
  constexpr int kBackends = 3;
  static std::mutex mutex;
  static std::map<std::pair<const DeviceContext*, int>, std::weak_ptr<Backend>> backends;
  const std::scoped_lock lock(mutex);
  std::erase_if(backends, [](const auto& entry) { return entry.second.expired(); });
  const auto readers_of = [&](int place) { return backends[{&device, place}].use_count(); };
  std::weak_ptr<Backend>& least_used =
      backends[{&device, std::ranges::min(std::views::iota(0, kBackends), {}, readers_of)}];
  std::shared_ptr<Backend> backend = least_used.lock();
  if (!backend) {
    backend = std::make_shared<Backend>(device, NVJPEG_BACKEND_HARDWARE, "nvjpeg-hardware");
    least_used = backend;
  }
  return backend;
}

class NvjpegDecoder final : public GpuJpegDecoder {
 public:
  NvjpegDecoder(Queue& queue, const Config& /*config*/)
      : hardware_(shared_hardware(queue.device())),
        hybrid_(queue.device(), NVJPEG_BACKEND_DEFAULT, "nvjpeg-hybrid") {}

  void decode(std::span<JpegJob* const> jobs) override {
    hardware_->decode(jobs);
    hybrid_.decode(jobs);
  }

 private:
  std::shared_ptr<Backend> hardware_;
  Backend hybrid_;
};

const Provide<GpuJpegDecoder, NvjpegDecoder> kProvided(DeviceKind::Cuda);

}  // namespace
}  // namespace zerohop
