#include "nodes/model_benchmark.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <utility>

#include "core/implementations.hpp"
#include "core/open_device.hpp"
#include "core/options.hpp"
#include "engine/batching.hpp"
#include "engine/native/native_network.hpp"
#include "engine/onnxruntime/profile.hpp"
#include "engine/onnxruntime/unbatched.hpp"
#include "engine/openvino/networks.hpp"
#include "engine/telemetry.hpp"
#include "kernels/rearrange/rearranger.hpp"
#include "model/trial_inputs.hpp"
#include "runtime/check.hpp"
#include "runtime/latency_histogram.hpp"
#include "runtime/plan.hpp"

namespace zerohop {
namespace {

constexpr double kLongestPass = 86400;
/// Of a pass's time. This much more goes first, uncounted, to let clocks and caches settle.
constexpr double kWarmUpShare = 0.2;

class Progress {
 public:
  explicit Progress(const BenchmarkOptions& options) : options_(options) {}

  /// Of the passes and their warm-ups.
  void add(double seconds) {
    constexpr double kSecondsBetween = 0.1;
    done_ += seconds;
    if (options_.on_progress && done_ >= told_ + kSecondsBetween) {
      told_ = done_;
      options_.on_progress(std::min(done_ / (2 * (1 + kWarmUpShare) * options_.seconds), 1.0));
    }
  }

 private:
  const BenchmarkOptions& options_;
  double done_ = 0;
  double told_ = 0;
};

/// A network that is open, with its inputs filled, to be run again and again.
class Subject {
 public:
  Subject(Queue& queue, const LoadedModel& model, std::span<const TensorSpec> specs, int batch)
      : queue_(queue), model_(model), pass_{.batch = batch} {
    for (const TensorSpec& spec : specs) {
      inputs_.push_back(trial_tensor(spec));
    }
    const Stopwatch stopwatch;
    open(shapes_of(specs));
    pass_.startup_seconds = stopwatch.seconds();
    if (network_) {
      fill();
    }
  }

  /// `depth` batches, one or two, are enqueued at a time.
  BenchmarkPass measure(double seconds, int depth, Progress& progress) {
    const std::array fences{queue_.device().make_fence(), queue_.device().make_fence()};
    LatencyHistogram times;
    const Stopwatch stopwatch;
    double last_end = 0;
    std::int64_t begun = 0;
    for (std::int64_t ended = 0; ended == 0 || ended < begun || last_end < seconds; ++ended) {
      for (; begun < ended + depth && (begun == 0 || last_end < seconds); ++begun) {
        enqueue();
        queue_.record(*fences[begun % 2]);
      }
      fences[ended % 2]->wait();
      const double end = stopwatch.seconds();
      const double took = end - std::exchange(last_end, end);
      times.add(took);
      try {
        progress.add(took);
      } catch (...) {
        queue_.synchronize();
        throw;
      }
    }
    BenchmarkPass pass = pass_;
    pass.frames = begun * pass.batch;
    pass.seconds = last_end;
    pass.latency = times.summary();
    return pass;
  }

  /// Throws what keeps them from being timed.
  std::vector<LayerTime> time_layers() {
    if (pass_.backend == Backend::OpenVino) {
      return vino::time_layers(request_);
    }
    auto* const engine = dynamic_cast<native::NativeNetwork*>(network_.get());
    if (engine == nullptr) {
      return ort::time_layers(model_.file, inputs_);
    }
    const native::Plan& plan = engine->plan();
    std::vector<LayerTime> layers;
    for (const native::StepTime& time : engine->time_steps()) {
      const native::Step& step = plan.steps[layers.size()];
      layers.push_back(
          {step.name, native::signature(plan, step), time.kernel, time.seconds / plan.batch});
    }
    return layers;
  }

  /// ONNX Runtime's profiler sees when a GPU's work is enqueued, and not how long it takes.
  bool can_time_layers() const { return !is_on_gpu_ || pass_.backend == Backend::Native; }
  bool is_on_gpu() const { return is_on_gpu_; }

 private:
  void open(const std::vector<Shape>& shapes) {
    std::string_view reason = why_unbatched(*model_.file);
    reason = reason.empty() ? why_unbatched(shapes) : reason;
    if (reason.empty()) {
      request_ = model_.request(pass_.batch, shapes);
      request_.example = inputs_;
      if (std::optional<OpenedNetwork> opened = open_if_batched(queue_, request_)) {
        network_ = std::move(opened->network);
        pass_.backend = opened->backend;
        pass_.detail = opened->detail;
        is_on_gpu_ = opened->is_on_gpu;
        return;
      }
      reason = kOutputLacksBatch;
    }
    ort::Unbatched::require_allowed(*model_.file, model_.options.backend, model_.options.precision,
                                    reason);
    unbatched_ = std::make_unique<ort::Unbatched>(model_.file);
    pass_ = {Backend::OnnxRuntime, ort::Unbatched::describe(*model_.file, reason), 1};
  }

  void fill() {
    const auto rearranger = make_on<Rearranger>(queue_);
    for (std::size_t port = 0; port < inputs_.size(); ++port) {
      const Tensor& host = inputs_[port];
      const Buffer bytes = queue_.upload({host.buffer().data(), host.buffer().size()});
      for (int item = 0; item < pass_.batch; ++item) {
        rearranger->enqueue({bytes, host.type(), host.shape()},
                            item_of(network_->inputs()[port], item));
      }
      queue_.synchronize();
    }
  }

  void enqueue() {
    if (network_) {
      network_->enqueue(pass_.batch);
    } else {
      unbatched_->run(queue_, inputs_);
    }
  }

  Queue& queue_;
  const LoadedModel& model_;
  BenchmarkPass pass_;
  /// One frame's, in host memory.
  std::vector<Tensor> inputs_;
  NetworkRequest request_;
  std::unique_ptr<Network> network_;
  std::unique_ptr<ort::Unbatched> unbatched_;
  bool is_on_gpu_ = false;
};

void add_layers(Benchmark& result, Subject& subject) {
  if (!subject.can_time_layers()) {
    result.layers_status = "ONNX Runtime's GPU providers do not time their layers";
    return;
  }
  try {
    result.layers = subject.time_layers();
    result.layers_status = "measured";
  } catch (const Error& error) {
    result.layers_status = error.cause();
  }
}

}  // namespace

Benchmark run_benchmark(const LoadedModel& model, const BenchmarkOptions& options) {
  require_within("the batch size", options.batch.value_or(1), 1, kLargestBatch);
  require_within("the time of a pass in seconds", options.seconds, 0.001, kLongestPass);
  const std::vector<TensorSpec> inputs = trial_specs(model, options.shapes);
  const CallersGpu unchanged;
  const auto device = open_device(options.device, MemoryMode::Auto).context;
  const auto queue = device->make_queue(Priority::Normal);
  Benchmark result{.model = model.name,
                   .hash = model.file->hash,
                   .device = device->device(),
                   .device_name = device->name(),
                   .inputs = inputs,
                   .layers_status = "not asked for"};
  Progress progress(options);
  {
    Subject alone(*queue, model, inputs, 1);
    alone.measure(kWarmUpShare * options.seconds, 1, progress);
    result.latency = alone.measure(options.seconds, 1, progress);
  }

  Subject batched(*queue, model, inputs,
                  target_for(device->device(), {.batch = options.batch}).batch);
  const int depth = batched.is_on_gpu() ? 2 : 1;
  const GpuSensors sensors(device->uuid());
  batched.measure(kWarmUpShare * options.seconds, depth, progress);
  TelemetryRecorder recorder(sensors);
  result.throughput = batched.measure(options.seconds, depth, progress);
  result.telemetry = recorder.finish(result.throughput.frames);
  if (options.layers) {
    add_layers(result, batched);
  }
  return result;
}

}  // namespace zerohop
