#include <cuda.h>

#include "core/cuda/cuda_support.hpp"
#include "core/implementations.hpp"
#include "core/invariant.hpp"
#include "media/ffmpeg.hpp"
#include "media/ffmpeg_gpu.hpp"

extern "C" {
#include <libavutil/hwcontext_cuda.h>
}

namespace zerohop {
namespace {

// Through the runtime, so that nothing links against the driver.
CUcontext current_context() {
  void* function = nullptr;
  check(cudaGetDriverEntryPointByVersion("cuCtxGetCurrent", &function, CUDA_VERSION,
                                         cudaEnableDefault),
        "reach the driver");
  CUcontext context = nullptr;
  ensure(function != nullptr &&
             reinterpret_cast<decltype(&cuCtxGetCurrent)>(function)(&context) == CUDA_SUCCESS &&
             context != nullptr,
         "a thread uses the GPU without being bound to it");
  return context;
}

class CudaFfmpegGpu final : public FfmpegGpu {
 public:
  CudaFfmpegGpu(Queue& queue, const Config& /*config*/)
      : context_(av_hwdevice_ctx_alloc(AV_HWDEVICE_TYPE_CUDA)) {
    if (!context_) {
      return;
    }
    auto* const device = reinterpret_cast<AVHWDeviceContext*>(context_->data);
    auto* const cuda = static_cast<AVCUDADeviceContext*>(device->hwctx);
    cuda->cuda_ctx = current_context();
    cuda->stream = stream_of(queue);
    if (av_hwdevice_ctx_init(context_.get()) < 0) {
      context_.reset();
    }
  }

  AVBufferRef* context() const override { return context_.get(); }

 private:
  av::Owned<AVBufferRef> context_;
};

const Provide<FfmpegGpu, CudaFfmpegGpu> kProvided(DeviceKind::Cuda);

}  // namespace
}  // namespace zerohop
