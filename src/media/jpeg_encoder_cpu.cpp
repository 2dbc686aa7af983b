#include <array>
#include <new>

#include <turbojpeg.h>

#include "core/implementations.hpp"
#include "core/invariant.hpp"
#include "media/jpeg_encoder.hpp"

namespace zerohop {
namespace {

class CpuJpegEncoder final : public JpegEncoder {
 public:
  CpuJpegEncoder(Queue& queue, const Config& config)
      : queue_(queue), quality_(config.quality), handle_(tjInitCompress(), tjDestroy) {
    if (!handle_) {
      throw std::bad_alloc();
    }
  }

  const char* name() const override { return "libjpeg-turbo"; }

  void reserve(Size size) override {
    const std::size_t largest = tjBufSize(size.width, size.height, TJSAMP_420);
    if (largest > file_.size()) {
      file_ = queue_.device().allocate(largest, Purpose::Staging);
    }
  }

  std::string_view encode(const ImageView& image) override {
    std::array<const unsigned char*, 3> planes{};
    std::array<int, 3> pitches{};
    for (int index = 0; index < 3; ++index) {
      planes[index] = image.channels[index].data;
      pitches[index] = static_cast<int>(image.channels[index].y_stride);
    }
    queue_.synchronize();

    auto* file = file_.as<unsigned char>();
    unsigned long length = file_.size();
    const int status = tjCompressFromYUVPlanes(handle_.get(), planes.data(), image.size.width,
                                               pitches.data(), image.size.height, TJSAMP_420, &file,
                                               &length, quality_, TJFLAG_NOREALLOC);
    ensure(status == 0, tjGetErrorStr2(handle_.get()));
    return {file_.as<char>(), length};
  }

 private:
  Queue& queue_;
  int quality_;
  std::unique_ptr<void, int (*)(void*)> handle_;
  Buffer file_;
};

const Provide<JpegEncoder, CpuJpegEncoder> kProvided(DeviceKind::Cpu);

}  // namespace
}  // namespace zerohop
