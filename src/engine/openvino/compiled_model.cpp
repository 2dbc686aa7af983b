#include "engine/openvino/compiled_model.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <mutex>
#include <numeric>
#include <utility>

#include <fmt/ranges.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/files.hpp"
#include "core/scope_exit.hpp"
#include "engine/openvino/model_cache.hpp"
#include "engine/precision.hpp"

namespace zerohop::vino {
namespace {

using Properties = std::vector<std::pair<const char*, std::string>>;

constexpr const char* kPrecisionKey = "INFERENCE_PRECISION_HINT";

/// The numbers of ov_element_type_e.
int element_type(DataType type) {
  constexpr std::array<std::pair<DataType, int>, 8> kTypes{{{DataType::Bool, 1},
                                                            {DataType::Float16, 3},
                                                            {DataType::Float32, 4},
                                                            {DataType::Float64, 5},
                                                            {DataType::Int8, 7},
                                                            {DataType::Int32, 9},
                                                            {DataType::Int64, 10},
                                                            {DataType::UInt8, 16}}};
  return std::ranges::find(kTypes, type, &std::pair<DataType, int>::first)->second;
}

std::string type_name(Precision precision) {
  if (precision == Precision::Fp32) {
    return "f32";
  }
  return precision == Precision::Bf16 ? "bf16" : "f16";
}

Error unsupported(const OnnxFile& file, const std::string& why) {
  return {"model.unsupported",
          fmt::format("OpenVINO {} cannot compile {} ({})", version(), quoted(file.path), why),
          "use --backend onnxruntime, or export it again with standard operators"};
}

void check(Status status, const OnnxFile& file) {
  if (status != 0) {
    throw unsupported(file, last_failure());
  }
}

Properties properties_for(const CompileOptions& options) {
  return {{kPrecisionKey, type_name(options.precision)},
          // Left on, it would quantise activations that the file keeps in floating point.
          {"DYNAMIC_QUANTIZATION_GROUP_SIZE", "0"},
          {"LP_TRANSFORMS_MODE", options.uses_integer_kernels ? "YES" : "NO"},
          {"NUM_STREAMS", std::to_string(options.streams)},
          {"INFERENCE_NUM_THREADS", std::to_string(options.streams * options.threads_per_stream)},
          {"ENABLE_HYPER_THREADING", "YES"},
          // Decoders and encoders share the cores, so a pinned thread would wait beside a free one.
          {"ENABLE_CPU_PINNING", "NO"},
          {"PERF_COUNT", options.times_layers ? "YES" : "NO"}};
}

/// The shapes are in the key and not in the name, so that ever new ones do not fill the disk.
CacheEntry cache_entry_for(const OnnxFile& file, const CompileOptions& options) {
  CacheEntry entry{
      .key = fmt::format("{} {} {} {} {}", file.hash, api().build, cpu_property("FULL_DEVICE_NAME"),
                         cpu_property("OPTIMIZATION_CAPABILITIES"), properties_for(options))};
  for (const Shape& shape : options.input_shapes) {
    entry.key += to_string(shape);
  }
  if (!options.cache_folder.empty()) {
    entry.path = options.cache_folder / "openvino" /
                 fmt::format("{}-{}-{}x{}", file.hash, to_string(options.precision),
                             options.streams, options.threads_per_stream);
  }
  return entry;
}

void fix_shapes(const ReadModel& model, std::span<const Shape> shapes, const OnnxFile& file) {
  std::vector<std::array<Interval, Shape::kMaxRank>> extents(shapes.size());
  std::vector<Intervals> inputs;
  for (const Shape& shape : shapes) {
    Interval* const values = extents[inputs.size()].data();
    std::ranges::transform(shape, values, [](std::int64_t size) { return Interval{size, size}; });
    inputs.push_back({{shape.rank(), shape.rank()}, values});
  }
  std::vector<std::size_t> ports(shapes.size());
  std::iota(ports.begin(), ports.end(), 0);
  check(api().model_reshape_by_port_indexes(&model, ports.data(), inputs.data(), ports.size()),
        file);
}

/// With the weights inside, so that OpenVINO opens no file that the model names.
std::string bytes_of(const OnnxFile& file) {
  try {
    return file.self_contained();
  } catch (const Error& error) {
    throw error.code() == "model.too_large" ? unsupported(file, error.cause()) : error;
  }
}

Owned<ReadModel> read(const OnnxFile& file) {
  const std::string bytes = bytes_of(file);
  ReadModel* model = nullptr;
  check(api().core_read_model_from_memory_buffer(api().core, bytes.data(), bytes.size(), nullptr,
                                                 &model),
        file);
  return {model, api().model_free};
}

Compiled* compile(const OnnxFile& file, std::span<const Shape> shapes) {
  const Owned<ReadModel> model = read(file);
  fix_shapes(*model, shapes, file);
  Compiled* compiled = nullptr;
  check(api().core_compile_model(api().core, model.get(), kCpu, 0, &compiled), file);
  return compiled;
}

/// Null if it cannot.
Compiled* import_model(const std::string& exported) {
  Compiled* compiled = nullptr;
  if (!exported.empty()) {
    api().core_import_model(api().core, exported.data(), exported.size(), kCpu, &compiled);
  }
  return compiled;
}

/// OpenVINO only exports to a path, and does not say if the disk was full.
std::string export_model(const Compiled& compiled, const OnnxFile& file) {
  const int descriptor = memfd_create("compiled model", MFD_CLOEXEC);
  if (descriptor < 0) {
    throw write_error("a file in memory", errno);
  }
  const ScopeExit closer([descriptor] { close(descriptor); });
  const std::string path = fmt::format("/proc/self/fd/{}", descriptor);
  check(api().compiled_model_export_model(&compiled, path.c_str()), file);
  return read_file(path);
}

/// For the report. A run does without the cache.
std::string keep(const Compiled& compiled, const CacheEntry& entry, const OnnxFile& file) {
  try {
    if (!entry.path.empty()) {
      entry.save(export_model(compiled, file));
    }
    return "compiled now";
  } catch (const Error& error) {
    return fmt::format("compiled now and not kept ({})", error.cause());
  }
}

std::string property_of(const Compiled& compiled, const char* key, const OnnxFile& file) {
  char* value = nullptr;
  check(api().compiled_model_get_property(&compiled, key, &value), file);
  return take_string(value);
}

Kept<InferRequest> make_request(const Compiled& compiled, const OnnxFile& file) {
  const auto use = in_use();
  InferRequest* request = nullptr;
  check(api().compiled_model_create_infer_request(&compiled, &request), file);
  return keep_until_exit(request, api().infer_request_free);
}

}  // namespace

CompiledModel::CompiledModel(std::shared_ptr<const OnnxFile> file, const CompileOptions& options)
    : file_(std::move(file)) {
  const auto use = in_use();
  const CacheEntry entry = cache_entry_for(*file_, options);
  exported_ = entry.load();
  {
    // An import takes no properties but the core's, which all models share.
    static std::mutex properties_in_use;
    const std::scoped_lock lock(properties_in_use);
    for (const auto& [key, value] : properties_for(options)) {
      check(api().core_set_property(api().core, kCpu, key, value.c_str()), *file_);
    }
    Compiled* compiled = import_model(exported_);
    if (compiled == nullptr) {
      exported_ = {};
      compiled = compile(*file_, options.input_shapes);
    }
    compiled_ = keep_until_exit(compiled, api().compiled_model_free);
  }

  // The precision is only a hint: without the instructions for it, OpenVINO takes FP32.
  if (property_of(*compiled_, kPrecisionKey, *file_) != type_name(options.precision)) {
    require_precision(options.precision, Precision::Fp32, "on this CPU, OpenVINO");
  }
  const int streams = std::max(1, std::stoi(property_of(*compiled_, "NUM_STREAMS", *file_)));
  const int threads = std::stoi(property_of(*compiled_, "INFERENCE_NUM_THREADS", *file_));
  detail_ = fmt::format("OpenVINO {}, {}{}, {} x {} threads, {}", version(),
                        describe_precision(options.precision, *file_),
                        options.uses_integer_kernels ? " on integer kernels" : "", streams,
                        threads / streams,
                        exported_.empty() ? keep(*compiled_, entry, *file_) : "from the cache");
}

Call::Call(const CompiledModel& model, std::span<const Tensor> inputs)
    : file_(model.file_.get()), request_(make_request(*model.compiled_, *file_)) {
  bind(inputs, api().infer_request_set_input_tensor_by_index);
}

std::vector<Shape> Call::output_shapes() {
  const auto is_unknown = [](const Shape& shape) { return shape.elements() == 0; };
  if (std::ranges::any_of(current_output_shapes(), is_unknown)) {
    start();
    wait();
  }
  return current_output_shapes();
}

void Call::bind_outputs(std::span<const Tensor> outputs) {
  bind(outputs, api().infer_request_set_output_tensor_by_index);
}

void Call::start() {
  const auto use = in_use();
  check_run(api().infer_request_start_async(request_.get()));
}

void Call::wait() {
  const auto use = in_use();
  check_run(api().infer_request_wait(request_.get()));
}

std::vector<LayerTime> Call::layer_times() const {
  const auto use = in_use();
  NodeProfiles profiles{};
  check_run(api().infer_request_get_profiling_info(request_.get(), &profiles));
  const Owned<NodeProfiles> owned(&profiles, api().profiling_info_list_free);
  std::vector<LayerTime> layers;
  for (const NodeProfile& node : std::span(profiles.nodes, profiles.size)) {
    if (node.state == NodeProfile::State::Executed) {
      layers.push_back(
          {node.name, node.type, node.kernel, static_cast<double>(node.microseconds) * 1e-6});
    }
  }
  return layers;
}

void Call::bind(std::span<const Tensor> tensors, Api::SetTensor set) {
  const auto use = in_use();
  for (std::size_t port = 0; port < tensors.size(); ++port) {
    const Tensor& tensor = tensors[port];
    std::vector<std::int64_t> extents(tensor.shape().begin(), tensor.shape().end());
    ForeignTensor* view = nullptr;
    check(api().tensor_create_from_host_ptr(element_type(tensor.type()),
                                            {std::ssize(extents), extents.data()},
                                            tensor.data<void>(), &view),
          *file_);
    const Owned<ForeignTensor> owned(view, api().tensor_free);
    check(set(request_.get(), port, view), *file_);
  }
}

std::vector<Shape> Call::current_output_shapes() const {
  const auto use = in_use();
  std::vector<Shape> shapes;
  for (std::size_t port = 0; port < file_->outputs.size(); ++port) {
    ForeignTensor* output = nullptr;
    check(api().infer_request_get_output_tensor_by_index(request_.get(), port, &output), *file_);
    const Owned<ForeignTensor> owned(output, api().tensor_free);
    Extents extents{};
    check(api().tensor_get_shape(output, &extents), *file_);
    const ScopeExit freer([&extents, release = api().shape_free] { release(&extents); });
    shapes.emplace_back(std::vector(extents.values, extents.values + extents.rank));
  }
  return shapes;
}

void Call::check_run(Status status) const {
  if (status != 0) {
    throw Error("runtime.inference",
                fmt::format("OpenVINO failed to run {} ({})", quoted(file_->path), last_failure()),
                "give it inputs of the sizes and values that it was made for");
  }
}

}  // namespace zerohop::vino
