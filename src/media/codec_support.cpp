#include "media/codec_support.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <vector>

#include <fmt/format.h>

#include "core/implementations.hpp"
#include "core/invariant.hpp"
#include "core/shared_library.hpp"
#include "media/decoder.hpp"
#include "media/ffmpeg.hpp"
#include "media/ffmpeg_gpu.hpp"

namespace zerohop {
namespace {

constexpr const char* kNvcuvid = "libnvcuvid.so.1";
constexpr const char* kInstallGpuFfmpeg = "install an FFmpeg built with NVDEC and NVENC";
constexpr const char* kUseAnotherCard =
    "use a card that has the unit; until then the CPU does its work";

/// Laid out as CUVIDDECODECAPS, whose header comes with neither FFmpeg nor CUDA.
struct NvdecQuery {
  std::int32_t codec = 0;
  /// 1 is 4:2:0, 2 is 4:2:2 and 3 is 4:4:4.
  std::int32_t chroma = 1;
  std::uint32_t bits_beyond_eight = 0;
  std::array<std::uint32_t, 3> reserved{};
  std::uint8_t is_supported = 0;
  /// Older drivers leave it at 0.
  std::uint8_t units = 0;
  std::uint16_t unread = 0;
  std::uint32_t max_width = 0;
  std::uint32_t max_height = 0;
  std::array<std::uint32_t, 13> unread_rest{};
};
static_assert(sizeof(NvdecQuery) == 88);

/// -1 for a codec that NVDEC is not asked to decode.
std::int32_t nvdec_number_of(const std::string& codec) {
  const std::map<std::string, std::int32_t> numbers{{"mpeg4", 2}, {"h264", 4}, {"mjpeg", 5},
                                                    {"hevc", 8},  {"vp9", 10}, {"av1", 11}};
  const auto found = numbers.find(codec);
  return found == numbers.end() ? -1 : found->second;
}

bool is_supported(NvdecQuery& query, const SharedLibrary& nvcuvid) {
  const auto ask = nvcuvid.function<int (*)(NvdecQuery*)>("cuvidGetDecoderCaps");
  return ask(&query) == 0 && query.is_supported != 0;
}

AVCodecID id_of(const std::string& codec) {
  const AVCodecDescriptor* const descriptor = avcodec_descriptor_get_by_name(codec.c_str());
  ensure(descriptor != nullptr, "a codec that FFmpeg does not know was probed");
  return descriptor->id;
}

/// A container gets these from the driver only if it asks for video.
SharedLibrary load_from_driver(const char* file) {
  SharedLibrary library(file);
  if (!library.is_loaded()) {
    throw Error("resource.library", library.failure(),
                "install the driver's video libraries; in a container, add video to "
                "NVIDIA_DRIVER_CAPABILITIES");
  }
  return library;
}

std::unique_ptr<FfmpegGpu> open_gpu(Queue& queue) {
  av::silence_log();
  auto gpu = make_on<FfmpegGpu>(queue);
  if (gpu->context() == nullptr) {
    throw Error("codec.no_hardware", "FFmpeg cannot use the GPU", kInstallGpuFfmpeg);
  }
  return gpu;
}

}  // namespace

std::string ffmpeg_version() {
  return av_version_info();
}

std::string probe_software_decoder(const std::string& codec) {
  const AVCodec* const decoder = find_software_decoder(id_of(codec));
  if (decoder == nullptr) {
    throw Error("codec.unsupported", "FFmpeg was built without it",
                "install a full FFmpeg, such as conda-forge's");
  }
  return fmt::format("FFmpeg's {}", decoder->name);
}

std::string probe_software_encoder(const std::string& codec) {
  const bool is_hevc = id_of(codec) == AV_CODEC_ID_HEVC;
  for (const char* name :
       is_hevc ? std::vector{"libx265"} : std::vector{"libopenh264", "libx264"}) {
    if (avcodec_find_encoder_by_name(name) != nullptr) {
      return fmt::format("FFmpeg's {}", name);
    }
  }
  throw Error("codec.encode", "FFmpeg was built without it",
              fmt::format("install an FFmpeg with {}", is_hevc ? "x265" : "OpenH264"));
}

std::string probe_nvdec(const std::string& codec, Queue& queue) {
  if (find_nvdec_decoder(id_of(codec)) == nullptr) {
    throw Error("codec.no_hardware", "FFmpeg was built without it", kInstallGpuFfmpeg);
  }
  open_gpu(queue);
  NvdecQuery query{.codec = nvdec_number_of(codec)};
  if (!is_supported(query, load_from_driver(kNvcuvid))) {
    throw Error("codec.no_hardware", "this card does not decode it", kUseAnotherCard);
  }
  const std::string units = query.units > 1 ? fmt::format(", on {} units", query.units) : "";
  return fmt::format("up to {}x{}{}", query.max_width, query.max_height, units);
}

int count_nvdec_units(const AVCodecParameters& track) {
  const SharedLibrary nvcuvid(kNvcuvid);
  const auto* const layout = av_pix_fmt_desc_get(static_cast<AVPixelFormat>(track.format));
  NvdecQuery query{.codec = nvdec_number_of(avcodec_get_name(track.codec_id))};
  if (!nvcuvid.is_loaded() || find_nvdec_decoder(track.codec_id) == nullptr) {
    return 0;
  }
  if (layout == nullptr || query.codec < 0) {
    return 1;
  }
  query.chroma = 3 - layout->log2_chroma_w - layout->log2_chroma_h;
  query.bits_beyond_eight = layout->comp[0].depth - 8;
  return is_supported(query, nvcuvid) ? std::max<int>(query.units, 1) : 0;
}

std::string probe_nvenc(const std::string& codec, Queue& queue) {
  const std::string name = codec + "_nvenc";
  const AVCodec* const encoder = avcodec_find_encoder_by_name(name.c_str());
  if (encoder == nullptr) {
    throw Error("codec.encode", "FFmpeg was built without it", kInstallGpuFfmpeg);
  }
  const auto gpu = open_gpu(queue);
  load_from_driver("libnvidia-encode.so.1");
  const auto trial = av::own(avcodec_alloc_context3(encoder));
  trial->width = 640;
  trial->height = 480;
  trial->pix_fmt = AV_PIX_FMT_YUV420P;
  trial->time_base = {1, 25};
  trial->hw_device_ctx = av::own(av_buffer_ref(gpu->context())).release();
  if (const int status = avcodec_open2(trial.get(), encoder, nullptr); status < 0) {
    throw Error("codec.encode",
                fmt::format("it does not start on this card ({})", av::describe(status)),
                kUseAnotherCard);
  }
  return fmt::format("FFmpeg's {}", name);
}

}  // namespace zerohop
