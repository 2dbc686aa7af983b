#include "core/open_device.hpp"

#include <filesystem>

#include <fmt/format.h>

#include "core/cpu_device.hpp"
#include "core/shared_library.hpp"
#include "zerohop/error.hpp"

namespace zerohop {
namespace {

Error no_gpu(const std::string& cause, const std::string& remedy) {
  return {"resource.no_gpu", cause, remedy + ", or use --device cpu"};
}

CudaEntry load_cuda_part() {
  // Asking for the driver first saves loading NVIDIA's large libraries for nothing.
  if (!SharedLibrary("libcuda.so.1").is_loaded()) {
    throw no_gpu("no NVIDIA driver is installed", "install one");
  }
  const std::filesystem::path path = own_library_folder() / "libzerohop_cuda.so";
  if (!std::filesystem::exists(path)) {
    throw no_gpu("zerohop was built without its CUDA part", "run ./dev build --cuda");
  }
  const SharedLibrary part(path);
  if (!part.is_loaded()) {
    throw no_gpu(fmt::format("the CUDA part did not load ({})", part.failure()),
                 "install CUDA 13's nvJPEG and cuDNN 9");
  }
  return part.function<CudaEntry>(kCudaEntryName);
}

std::shared_ptr<DeviceContext> open_cuda(int index, MemoryMode memory) {
  std::shared_ptr<DeviceContext> opened;
  load_cuda_part()(index, memory, &opened);
  return opened;
}

}  // namespace

OpenedDevice open_device(Device device, MemoryMode memory) {
  if (device.kind == DeviceKind::Cpu) {
    return {open_cpu(), {}};
  }
  if (device.kind == DeviceKind::Cuda) {
    return {open_cuda(device.index, memory), {}};
  }
  try {
    return {open_cuda(0, memory), {}};
  } catch (const Error& error) {
    return {open_cpu(), error.cause()};
  }
}

}  // namespace zerohop
