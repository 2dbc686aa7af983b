#pragma once

#include <string>

#include <fmt/format.h>
#include <nvjpeg.h>

#include "zerohop/error.hpp"

namespace zerohop {

/// `action` completes "nvJPEG failed to ...".
inline void check(nvjpegStatus_t status, const char* action) {
  if (status == NVJPEG_STATUS_SUCCESS) {
    return;
  }
  const std::string cause =
      fmt::format("nvJPEG failed to {} (status {})", action, static_cast<int>(status));
  if (status == NVJPEG_STATUS_ALLOCATOR_FAILURE) {
    throw Error("resource.gpu_memory", cause, "use a smaller batch or fewer streams");
  }
  throw Error("runtime.cuda", cause, "check the card with nvidia-smi, or use --device cpu");
}

/// Owns one of nvJPEG's handles.
template <class Handle, nvjpegStatus_t (*Destroy)(Handle)>
class NvjpegOwned {
 public:
  NvjpegOwned() = default;
  ~NvjpegOwned() {
    if (handle_ != nullptr) {
      Destroy(handle_);
    }
  }
  NvjpegOwned(const NvjpegOwned&) = delete;
  NvjpegOwned& operator=(const NvjpegOwned&) = delete;

  Handle get() const { return handle_; }
  /// For the function that creates it.
  Handle* out() { return &handle_; }

 private:
  Handle handle_ = nullptr;
};

using NvjpegLibrary = NvjpegOwned<nvjpegHandle_t, nvjpegDestroy>;

}  // namespace zerohop
