#include <cstddef>
#include <cstdio>

#include <cuda.h>

// A driver for CUDA 12.4 with two cards, which can describe them and do no more. NVIDIA's header
// holds it to the real signatures and numbers. NVML's three functions are here too.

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
