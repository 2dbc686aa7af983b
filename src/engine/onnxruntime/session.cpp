#include "engine/onnxruntime/session.hpp"

#include <algorithm>
#include <utility>

#define ORT_API_MANUAL_INIT
#include <fmt/format.h>
#include <onnxruntime_cxx_api.h>

#include "core/files.hpp"
#include "core/shared_library.hpp"
#include "engine/onnx_types.hpp"

namespace zerohop::ort {
namespace {

constexpr const char* kLibrary = "libonnxruntime.so.1";

Ort::Env* start_runtime() {
  const std::string remedy = fmt::format(
      "install ONNX Runtime 1.{} or later where the loader finds {}", ORT_API_VERSION, kLibrary);
  const SharedLibrary library(kLibrary);
  if (!library.is_loaded()) {
    throw Error("resource.library",
                fmt::format("ONNX Runtime did not load ({})", library.failure()), remedy);
  }
  const OrtApiBase* base = library.function<decltype(&OrtGetApiBase)>("OrtGetApiBase")();
  const OrtApi* api = base->GetApi(ORT_API_VERSION);
  if (api == nullptr) {
    throw Error("resource.library",
                fmt::format("ONNX Runtime {} is too old", base->GetVersionString()), remedy);
  }
  Ort::InitApi(api);
  // Whatever matters in its log also comes back as an error.
  const auto discard = [](void*, OrtLoggingLevel, const char*, const char*, const char*,
                          const char*) {};
  auto* environment = new Ort::Env(ORT_LOGGING_LEVEL_FATAL, "zerohop", discard, nullptr);
  environment->DisableTelemetryEvents();
  return environment;
}

/// Never destroyed: sessions may outlive this file's statics.
Ort::Env& runtime() {
  static Ort::Env* environment = start_runtime();
  return *environment;
}

std::string one_line(const Ort::Exception& failure) {
  std::string text = failure.what();
  std::ranges::replace(text, '\n', ' ');
  text.erase(text.find_last_not_of(' ') + 1);
  return text;
}

Error provider_error(Provider provider, const std::string& why) {
  const bool tensorrt = provider == Provider::TensorRt;
  return {
      "resource.provider",
      fmt::format("ONNX Runtime {} {} its {} provider", version(), why,
                  tensorrt ? "TensorRT" : "CUDA"),
      fmt::format("install ONNX Runtime's GPU build for CUDA 13{}, and name its {} in LD_PRELOAD",
                  tensorrt ? " with TensorRT 10" : "", kLibrary)};
}

void add_gpu_providers(Ort::SessionOptions& settings, const SessionOptions& options) {
  const bool tensorrt = options.provider == Provider::TensorRt;
  const std::vector<std::string> built = Ort::GetAvailableProviders();
  if (std::ranges::count(built, tensorrt ? "TensorrtExecutionProvider" : "CUDAExecutionProvider") ==
      0) {
    throw provider_error(options.provider, "was built without");
  }
  try {
    if (tensorrt) {
      make_folders(options.engine_folder);
      Ort::TensorRTProviderOptions provider;
      provider.Update({{"device_id", std::to_string(options.gpu)},
                       {"trt_fp16_enable", "1"},
                       {"trt_engine_cache_enable", "1"},
                       {"trt_engine_cache_path", options.engine_folder.string()}});
      provider.UpdateWithValue("user_compute_stream", options.stream);
      settings.AppendExecutionProvider_TensorRT_V2(*provider);
    }
    // It also takes the operators that TensorRT leaves. Timed choices would differ between runs.
    Ort::CUDAProviderOptions provider;
    provider.Update({{"device_id", std::to_string(options.gpu)},
                     {"cudnn_conv_algo_search", "HEURISTIC"},
                     {"use_tf32", options.allows_tf32 ? "1" : "0"}});
    provider.UpdateWithValue("user_compute_stream", options.stream);
    settings.AppendExecutionProvider_CUDA_V2(*provider);
    settings.SetDeterministicCompute(true);
  } catch (const Ort::Exception& failure) {
    throw provider_error(options.provider, fmt::format("failed ({}) to start", one_line(failure)));
  }
}

Ort::Session open_session(const OnnxFile& file, const SessionOptions& options) {
  Ort::SessionOptions settings;
  settings.SetIntraOpNumThreads(options.threads);
  // Decoding and encoding want the cores that idle threads would spin on.
  settings.AddConfigEntry("session.intra_op.allow_spinning", "0");
  if (!options.profile.empty()) {
    settings.EnableProfiling(options.profile.c_str());
  }
  if (options.provider != Provider::Cpu) {
    add_gpu_providers(settings, options);
  }
  try {
    if (file.origin != OnnxFile::Origin::File) {
      const std::string bytes = file.self_contained();
      return {runtime(), bytes.data(), bytes.size(), settings};
    }
    return {runtime(), file.path.c_str(), settings};
  } catch (const Ort::Exception& failure) {
    throw Error("model.unsupported",
                fmt::format("ONNX Runtime {} cannot load {} ({})", version(), quoted(file.path),
                            one_line(failure)),
                "export it again with standard operators and an opset that this version knows");
  }
}

std::vector<const char*> names_of(const std::vector<TensorSpec>& specs) {
  std::vector<const char*> names(specs.size());
  std::ranges::transform(specs, names.begin(), [](const auto& spec) { return spec.name.c_str(); });
  return names;
}

}  // namespace

std::string version() {
  runtime();
  return SharedLibrary(kLibrary)
      .function<decltype(&OrtGetApiBase)>("OrtGetApiBase")()
      ->GetVersionString();
}

void require_provider(const SessionOptions& options) {
  runtime();
  Ort::SessionOptions settings;
  add_gpu_providers(settings, options);
}

struct Session::Binding {
  std::vector<Ort::Value> inputs;
  std::vector<Ort::Value> outputs;
};

struct Session::State {
  std::shared_ptr<const OnnxFile> file;
  std::vector<const char*> input_names;
  std::vector<const char*> output_names;
  Ort::MemoryInfo memory;
  Ort::Session session;
  Ort::RunOptions run_options;

  std::vector<Ort::Value> wrap(std::span<const Tensor> tensors) const {
    std::vector<Ort::Value> values;
    for (const Tensor& tensor : tensors) {
      const Shape& shape = tensor.shape();
      values.push_back(Ort::Value::CreateTensor(
          memory, tensor.data<void>(), tensor.buffer().size(), shape.begin(), shape.rank(),
          static_cast<ONNXTensorElementDataType>(to_onnx_type(tensor.type()))));
    }
    return values;
  }
};

Session::Session(std::shared_ptr<const OnnxFile> file, const SessionOptions& options) {
  runtime();
  const bool on_gpu = options.provider != Provider::Cpu;
  state_ = std::make_unique<State>(State{
      .input_names = names_of(file->inputs),
      .output_names = names_of(file->outputs),
      .memory = Ort::MemoryInfo(on_gpu ? "Cuda" : "Cpu", OrtDeviceAllocator, options.gpu,
                                OrtMemTypeDefault),
      .session = open_session(*file, options),
  });
  state_->file = std::move(file);
  if (on_gpu) {
    state_->run_options.AddConfigEntry("disable_synchronize_execution_providers", "1");
  }
}

Session::~Session() = default;

std::vector<Tensor> Session::evaluate(std::span<const Tensor> inputs) {
  Binding binding{.inputs = state_->wrap(inputs)};
  // ONNX Runtime allocates the outputs that are left empty.
  binding.outputs.resize(state_->output_names.size());
  run(binding);
  std::vector<Tensor> outputs;
  outputs.reserve(binding.outputs.size());
  for (const TensorSpec& spec : state_->file->outputs) {
    const auto value = std::make_shared<Ort::Value>(std::move(binding.outputs[outputs.size()]));
    const Shape shape(value->GetTensorTypeAndShapeInfo().GetShape());
    const Buffer bytes(std::shared_ptr<void>(value, value->GetTensorMutableRawData()),
                       shape.elements() * size_of(spec.type));
    outputs.emplace_back(bytes, spec.type, shape);
  }
  return outputs;
}

std::filesystem::path Session::end_profile() {
  return state_->session.EndProfilingAllocated(Ort::AllocatorWithDefaultOptions()).get();
}

std::shared_ptr<Session::Binding> Session::bind(std::span<const Tensor> inputs,
                                                std::span<const Tensor> outputs) {
  return std::make_shared<Binding>(state_->wrap(inputs), state_->wrap(outputs));
}

void Session::run(Binding& binding) {
  try {
    state_->session.Run(state_->run_options, state_->input_names.data(), binding.inputs.data(),
                        binding.inputs.size(), state_->output_names.data(), binding.outputs.data(),
                        binding.outputs.size());
  } catch (const Ort::Exception& failure) {
    throw Error("runtime.inference",
                fmt::format("ONNX Runtime failed to run {} ({})", quoted(state_->file->path),
                            one_line(failure)),
                "give it inputs of the sizes and values that it was made for");
  }
}

}  // namespace zerohop::ort
