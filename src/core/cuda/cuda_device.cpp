#include <algorithm>

#include <fmt/format.h>
#include <nvtx3/nvToolsExt.h>

#include "core/cuda/cuda_support.hpp"
#include "core/open_device.hpp"
#include "zerohop/error.hpp"

namespace zerohop {
namespace {

class CudaFence final : public Fence {
 public:
  CudaFence() { check(cudaEventCreateWithFlags(&event_, cudaEventBlockingSync), "make an event"); }
  ~CudaFence() override { cudaEventDestroy(event_); }
  CudaFence(const CudaFence&) = delete;
  CudaFence& operator=(const CudaFence&) = delete;

  static cudaEvent_t event_of(const Fence& fence) {
    return static_cast<const CudaFence&>(fence).event_;
  }

  void wait() const override { check(cudaEventSynchronize(event_), "finish a batch"); }

  double seconds_since(const Fence& earlier) const override {
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, event_of(earlier), event_), "time a batch");
    return milliseconds / 1000.0;
  }

 private:
  cudaEvent_t event_ = nullptr;
};

class CudaQueue final : public Queue {
 public:
  CudaQueue(DeviceContext& device, Priority priority) : Queue(device) {
    int lowest = 0;
    int highest = 0;
    check(cudaDeviceGetStreamPriorityRange(&lowest, &highest), "read stream priorities");
    check(cudaStreamCreateWithPriority(&stream_, cudaStreamNonBlocking,
                                       priority == Priority::High ? highest : lowest),
          "make a stream");
  }

  ~CudaQueue() override {
    cudaStreamSynchronize(stream_);
    cudaStreamDestroy(stream_);
  }

  void record(Fence& fence) override {
    check(cudaEventRecord(CudaFence::event_of(fence), stream_), "record an event");
  }

  void wait(const Fence& fence) override {
    check(cudaStreamWaitEvent(stream_, CudaFence::event_of(fence)), "order two streams");
  }

  // cudaStreamSynchronize may spin, which would cost a core for each waiting thread.
  void synchronize() override {
    record(idle_);
    idle_.wait();
  }

  void* native_handle() const override { return stream_; }

 private:
  void copy_bytes(const void* from, void* to, std::size_t size) override {
    check(cudaMemcpyAsync(to, from, size, cudaMemcpyDefault, stream_), "copy memory");
  }

  CudaFence idle_;
  cudaStream_t stream_ = nullptr;
};

std::string uuid_text(const cudaUUID_t& uuid) {
  std::string text = "GPU";
  for (int index = 0; index < 16; ++index) {
    const bool starts_group = index == 0 || index == 4 || index == 6 || index == 8 || index == 10;
    text += fmt::format("{}{:02x}", starts_group ? "-" : "", uuid.bytes[index] & 0xFF);
  }
  return text;
}

class CudaDevice final : public DeviceContext {
 public:
  CudaDevice(int index, MemoryMode mode) : index_(index) {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, index), "describe the GPU");
    name_ = properties.name;
    uuid_ = uuid_text(properties.uuid);
    if (properties.major * 10 + properties.minor < kOldestCapability) {
      throw Error("resource.no_gpu", fmt::format("{} is older than Turing", name_),
                  "use a newer card, or --device cpu");
    }
    mapped_ = mode == MemoryMode::Auto ? properties.integrated != 0 : mode == MemoryMode::Mapped;
    bind_thread();
    // Libraries that wait inside the driver then sleep. A host program that started CUDA first
    // may refuse the flag, which only costs CPU time.
    cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync);
    cudaGetLastError();
  }

  Device device() const override { return Device::cuda(index_); }
  std::string name() const override { return name_; }
  std::string uuid() const override { return uuid_; }
  bool is_asynchronous() const override { return true; }
  void bind_thread() const override { check(cudaSetDevice(index_), "start the GPU"); }
  void begin_range(const char* name) const override { nvtxRangePushA(name); }
  void end_range() const override { nvtxRangePop(); }

  std::size_t free_bytes() const override {
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total), "measure free memory");
    return free;
  }

  Memory memory_for(Purpose purpose) const override {
    if (mapped_ && purpose != Purpose::Device) {
      return Memory::Mapped;
    }
    return purpose == Purpose::Staging ? Memory::Pinned : Memory::Device;
  }

  std::unique_ptr<Queue> make_queue(Priority priority) override {
    return std::make_unique<CudaQueue>(*this, priority);
  }
  std::unique_ptr<Fence> make_fence() override { return std::make_unique<CudaFence>(); }

 private:
  static constexpr int kOldestCapability = 75;

  Buffer allocate_memory(std::size_t size, Memory memory) override {
    const std::size_t never_empty = std::max<std::size_t>(size, 1);
    void* data = nullptr;
    if (memory == Memory::Device) {
      check(cudaMalloc(&data, never_empty), "allocate device memory");
      return {std::shared_ptr<void>(data, cudaFree), size, memory, device()};
    }
    // Under unified addressing a mapped block has one address for the host and the device.
    const unsigned flags = memory == Memory::Mapped ? cudaHostAllocMapped : cudaHostAllocDefault;
    check(cudaHostAlloc(&data, never_empty, flags), "allocate pinned memory");
    return {std::shared_ptr<void>(data, cudaFreeHost), size, memory, device()};
  }

  int index_;
  std::string name_;
  std::string uuid_;
  bool mapped_ = false;
};

void require_gpu(int index) {
  int count = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
    cudaGetLastError();
    throw Error("resource.no_gpu",
                fmt::format("CUDA finds no usable GPU ({})", cudaGetErrorString(status)),
                "check that nvidia-smi shows a card and driver 580 or later, or use --device cpu");
  }
  if (index >= count) {
    throw Error("resource.no_gpu", fmt::format("there is no cuda:{} among {} GPUs", index, count),
                "choose one that nvidia-smi lists");
  }
}

}  // namespace

extern "C" void zerohop_open_cuda(int index, MemoryMode memory,
                                  std::shared_ptr<DeviceContext>* opened) {
  require_gpu(index);
  *opened = std::make_shared<CudaDevice>(index, memory);
}

}  // namespace zerohop
