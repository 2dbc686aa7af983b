#include <cstddef>
#include <cstdint>
#include <cstdio>

#include <cuda.h>

// A driver for CUDA 12.4 with two cards, which can describe them, and prints what is asked of
// events. NVIDIA's header holds it to the real signatures and numbers. NVML's three functions are
// here too.

namespace {

CUresult note(const char* what, const void* handle) {
  std::printf(handle != nullptr ? "%s %zu\n" : "%s\n", what,
              reinterpret_cast<std::uintptr_t>(handle));
  std::fflush(stdout);
  return CUDA_SUCCESS;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are NVIDIA's
extern "C" {

CUresult cuInit(unsigned /*flags*/) {
  return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int* version) {
  *version = 12040;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
  *count = 2;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice* device, int index) {
  *device = 10 + index;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char* name, int room, CUdevice device) {
  std::snprintf(name, room, "Card %d", device);
  return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(std::size_t* bytes, CUdevice device) {
  *bytes = static_cast<std::size_t>(device) << 30;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice /*device*/) {
  const bool is_major = attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR;
  *value = is_major ? 8 : 6;
  return is_major || attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR
             ? CUDA_SUCCESS
             : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  *context = reinterpret_cast<CUcontext>(device);  // NOLINT(performance-no-int-to-ptr)
  return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context) {
  return note("enter card", context);
}

CUresult cuCtxPopCurrent(CUcontext* /*context*/) {
  return note("leave", nullptr);
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  static int one = 0;
  *event = reinterpret_cast<CUevent>(&one);
  return flags == (CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING) ? CUDA_SUCCESS
                                                                     : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuEventRecord(CUevent /*event*/, CUstream stream) {
  return note("mark stream", stream);
}

CUresult cuEventSynchronize(CUevent /*event*/) {
  return note("wait", nullptr);
}

CUresult cuEventDestroy(CUevent /*event*/) {
  return CUDA_SUCCESS;
}

int nvmlInit_v2() {
  return 0;
}

int nvmlSystemGetDriverVersion(char* version, unsigned room) {
  std::snprintf(version, room, "550.1");
  return 0;
}

int nvmlShutdown() {
  return 0;
}
}
// NOLINTEND(readability-identifier-naming)
