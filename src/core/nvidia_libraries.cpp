#include "core/nvidia_libraries.hpp"

#include <array>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/shared_library.hpp"
#include "zerohop/error.hpp"

namespace zerohop {
namespace {

SharedLibrary load(const char* file, const char* product) {
  SharedLibrary library(file);
  if (!library.is_loaded()) {
    throw Error("resource.library", library.failure(),
                fmt::format("install {} for CUDA 13, as ./dev build --cuda does", product));
  }
  return library;
}

}  // namespace

std::string cudnn_version() {
  load("libcudnn.so.9", "cuDNN 9");
  // That one only forwards to this one, and aborts the process if it is missing.
  const SharedLibrary graph = load("libcudnn_graph.so.9", "cuDNN 9");
  const std::size_t number = graph.function<std::size_t (*)()>("cudnnGetVersion")();
  return fmt::format("{}.{}.{}", number / 10000, number / 100 % 100, number % 100);
}

std::string nvjpeg_version() {
  const auto read =
      load("libnvjpeg.so.13", "nvJPEG").function<int (*)(int, int*)>("nvjpegGetProperty");
  // The properties 0, 1 and 2 are the major version, the minor and the patch.
  std::array<int, 3> numbers{};
  for (int property = 0; property < std::ssize(numbers); ++property) {
    read(property, &numbers[property]);
  }
  return fmt::format("{}", fmt::join(numbers, "."));
}

std::string nvrtc_version() {
  int major = 0;
  int minor = 0;
  load("libnvrtc.so.13", "NVRTC").function<int (*)(int*, int*)>("nvrtcVersion")(&major, &minor);
  return fmt::format("{}.{}", major, minor);
}

}  // namespace zerohop
