#include "zerohop/system.hpp"

#include <functional>

#include <fmt/format.h>

#include "core/http.hpp"
#include "core/implementations.hpp"
#include "core/nvidia_driver.hpp"
#include "core/nvidia_libraries.hpp"
#include "core/open_device.hpp"
#include "engine/onnxruntime/session.hpp"
#include "engine/openvino/api.hpp"
#include "language/local_server.hpp"
#include "media/codec_support.hpp"
#include "media/gpu_jpeg_decoder.hpp"
#include "media/gstreamer/bridge.hpp"
#include "media/jpeg_encoder.hpp"
#include "zerohop/error.hpp"
#include "zerohop/version.hpp"

namespace zerohop {
namespace {

/// `probe` gives the detail, or throws the Error that a run would meet.
Component check(const std::string& name, const std::function<std::string()>& probe) {
  try {
    return {.name = name, .available = true, .detail = probe()};
  } catch (const Error& error) {
    return {.name = name, .detail = error.cause(), .remedy = error.remedy()};
  }
}

/// The GPU that `auto` would take, opened as a run opens it.
class FirstGpu {
 public:
  const Component& status() const { return status_; }

  /// Without a GPU, what depends on it is missing for the same reason.
  Component check_on(const std::string& name,
                     const std::function<std::string(Queue&)>& probe) const {
    if (!status_.available) {
      return {.name = name, .detail = "needs a GPU", .remedy = status_.remedy};
    }
    return check(name, [&] { return probe(*queue_); });
  }

 private:
  std::string open() {
    driver_cuda_version();
    context_ = open_device(Device::cuda(), MemoryMode::Auto).context;
    queue_ = context_->make_queue(Priority::Normal);
    return "runs on " + context_->name();
  }

  std::shared_ptr<DeviceContext> context_;
  std::unique_ptr<Queue> queue_;
  Component status_ = check("zerohop-cuda", [this] { return open(); });
};

std::vector<Component> libraries(const FirstGpu& gpu) {
  return {check("zerohop", [] { return std::string(version()); }),
          check("ffmpeg", ffmpeg_version),
          check("onnxruntime", ort::version),
          check("openvino", vino::version),
          check("libcurl", http::curl_version_number),
          check("gstreamer", [] { return gst::bridge().version(); }),
          check("whisper.cpp", [] { return kWhisperServer.find().string(); }),
          check("llama.cpp", [] { return kLlamaServer.find().string(); }),
          check("driver", nvidia_driver_version),
          check("cuda", driver_cuda_version),
          check("cudnn", cudnn_version),
          check("nvjpeg", nvjpeg_version),
          check("nvrtc", nvrtc_version),
          gpu.status()};
}

std::string start_jpeg_encoder(Queue& queue) {
  return make_on<JpegEncoder>(queue)->name();
}

/// One library does both directions, so starting its encoder tries it.
Component software_jpeg() {
  return check("jpeg-software", [] {
    const auto cpu = open_device(Device::cpu(), MemoryMode::Auto).context;
    return start_jpeg_encoder(*cpu->make_queue(Priority::Normal));
  });
}

std::vector<Component> decoders(const FirstGpu& gpu) {
  std::vector<Component> found;
  for (const std::string codec : {"h264", "hevc", "av1", "vp9", "mpeg4", "mjpeg"}) {
    found.push_back(check(codec + "-software", std::bind_front(probe_software_decoder, codec)));
    found.push_back(gpu.check_on(codec + "-nvdec", std::bind_front(probe_nvdec, codec)));
  }
  found.push_back(software_jpeg());
  found.push_back(gpu.check_on("jpeg-nvjpeg", [](Queue& queue) {
    make_on<GpuJpegDecoder>(queue);
    return nvjpeg_version();
  }));
  return found;
}

std::vector<Component> encoders(const FirstGpu& gpu) {
  std::vector<Component> found;
  for (const std::string codec : {"h264", "hevc"}) {
    found.push_back(check(codec + "-software", std::bind_front(probe_software_encoder, codec)));
    found.push_back(gpu.check_on(codec + "-nvenc", std::bind_front(probe_nvenc, codec)));
  }
  found.push_back(software_jpeg());
  found.push_back(gpu.check_on("jpeg-cuda", start_jpeg_encoder));
  return found;
}

std::vector<Component> backends(const FirstGpu& gpu) {
  const auto native = [](Queue& /*queue*/) {
    return fmt::format("on cuDNN {} and NVRTC {}", cudnn_version(), nvrtc_version());
  };
  const auto provider = [](ort::Provider which, Queue& queue) {
    ort::require_provider({.provider = which, .stream = queue.native_handle()});
    return ort::version();
  };
  const auto openvino = [] {
    return fmt::format("{}, with {}", vino::version(), vino::cpu_precisions());
  };
  return {gpu.check_on("native", native), check("openvino-cpu", openvino),
          check("onnxruntime-cpu", ort::version),
          gpu.check_on("onnxruntime-cuda", std::bind_front(provider, ort::Provider::Cuda)),
          gpu.check_on("tensorrt", std::bind_front(provider, ort::Provider::TensorRt))};
}

}  // namespace

SystemInfo system_info() {
  const CallersGpu unchanged;
  const FirstGpu gpu;
  return {.gpus = gpus_if_any(),
          .libraries = libraries(gpu),
          .decoders = decoders(gpu),
          .encoders = encoders(gpu),
          .backends = backends(gpu)};
}

}  // namespace zerohop
