#include "core/cuda/cuda_support.hpp"
#include "core/implementations.hpp"
#include "media/cuda/nvjpeg_support.hpp"
#include "media/jpeg_encoder.hpp"

namespace zerohop {
namespace {

class NvjpegEncoder final : public JpegEncoder {
 public:
  NvjpegEncoder(Queue& queue, const Config& config) : queue_(queue), stream_(stream_of(queue)) {
    check(nvjpegCreateSimple(library_.out()), "start");
    check(nvjpegEncoderStateCreate(library_.get(), state_.out(), stream_), "start an encoder");
    check(nvjpegEncoderParamsCreate(library_.get(), settings_.out(), stream_), "start an encoder");
    check(nvjpegEncoderParamsSetQuality(settings_.get(), config.quality, stream_),
          "set the quality");
    check(nvjpegEncoderParamsSetSamplingFactors(settings_.get(), NVJPEG_CSS_420, stream_),
          "set the subsampling");
  }

  const char* name() const override { return "nvjpeg"; }

  // nvJPEG's own bound is several times the raw image, and pinned memory is slow to get. Only
  // noise at the highest qualities needs more than a byte a pixel.
  void reserve(Size size) override {
    constexpr std::size_t kHeaders = 4096;
    make_room(kHeaders + static_cast<std::size_t>(size.width) * size.height);
  }

  std::string_view encode(const ImageView& image) override {
    nvjpegImage_t planes{};
    for (int index = 0; index < 3; ++index) {
      planes.channel[index] = image.channels[index].data;
      planes.pitch[index] = image.channels[index].y_stride;
    }
    check(nvjpegEncodeYUV(library_.get(), state_.get(), settings_.get(), &planes, NVJPEG_CSS_420,
                          image.size.width, image.size.height, stream_),
          "encode an image");
    queue_.synchronize();

    std::size_t length = 0;
    retrieve(nullptr, length);
    if (length > file_.size()) {
      make_room(2 * length);
    }
    retrieve(file_.as<unsigned char>(), length);
    queue_.synchronize();
    queue_.device().counters().bytes_to_host += length;
    return {file_.as<char>(), length};
  }

 private:
  void make_room(std::size_t bytes) {
    if (bytes > file_.size()) {
      file_ = queue_.device().allocate(bytes, Purpose::Staging);
    }
  }

  /// Without a destination it gives the length alone.
  void retrieve(unsigned char* destination, std::size_t& length) const {
    check(
        nvjpegEncodeRetrieveBitstream(library_.get(), state_.get(), destination, &length, stream_),
        "hand over an image");
  }

  Queue& queue_;
  cudaStream_t stream_;
  NvjpegLibrary library_;
  NvjpegOwned<nvjpegEncoderState_t, nvjpegEncoderStateDestroy> state_;
  NvjpegOwned<nvjpegEncoderParams_t, nvjpegEncoderParamsDestroy> settings_;
  Buffer file_;
};

const Provide<JpegEncoder, NvjpegEncoder> kProvided(DeviceKind::Cuda);

}  // namespace
}  // namespace zerohop
