#include "engine/onnxruntime/networks.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/cpu_device.hpp"
#include "core/digest.hpp"
#include "core/worker_pool.hpp"
#include "engine/precision.hpp"

namespace zerohop::ort {
namespace {

SessionOptions session_options(Queue& queue, const NetworkRequest& request, Provider provider,
                               int threads) {
  if (provider == Provider::Cpu) {
    return {.threads = threads};
  }
  std::string setting = fmt::format("{} {} {}", queue.device().name(), version(), request.batch);
  for (const Shape& shape : request.input_shapes) {
    setting += to_string(shape);
  }
  return {
      .provider = provider,
      .gpu = queue.device().device().index,
      .stream = queue.native_handle(),
      .allows_tf32 = request.precision != Precision::Fp32,
      .engine_folder = request.cache_folder / "tensorrt" / request.file->hash / digest(setting)};
}

class SessionRunner final : public Runner {
 public:
  // Cores do better on an item each than all on one batch.
  SessionRunner(Queue& queue, const NetworkRequest& request, Provider provider, Purpose purpose)
      : Runner(queue, request, purpose, provider == Provider::Cpu ? 1 : request.batch),
        pool_(provider == Provider::Cpu ? std::min(groups(), available_cores()) : 1),
        threads_(std::max(1, available_cores() / pool_.size())) {
    const SessionOptions options = session_options(queue, request, provider, threads_);
    // Threads belong to a session, so workers can share one only if they need none.
    sessions_.resize(threads_ == 1 ? 1 : pool_.size());
    pool_.for_each(static_cast<int>(sessions_.size()), [&](int index, int /*worker*/) {
      sessions_[index] = std::make_unique<Session>(request.file, options);
    });

    Session& session = *sessions_.front();
    for (const Tensor& result : session.evaluate(group_of(inputs(), 0))) {
      add_output(result.shape());
    }
    for (int group = 0; group < groups(); ++group) {
      bindings_.push_back(session.bind(group_of(inputs(), group), group_of(outputs(), group)));
    }
  }

  int workers() const { return pool_.size(); }
  int threads_per_worker() const { return threads_; }

 private:
  void run_groups(int count) override {
    pool_.for_each(count, [this](int group, int worker) {
      sessions_[worker % sessions_.size()]->run(*bindings_[group]);
    });
  }

  WorkerPool pool_;
  int threads_;
  std::vector<std::unique_ptr<Session>> sessions_;
  std::vector<std::shared_ptr<Session::Binding>> bindings_;
};

Precision precision_of(const OnnxFile& file, Provider provider) {
  return provider == Provider::TensorRt ? Precision::Fp16 : own_precision(file);
}

}  // namespace

bool honours(Precision precision, const OnnxFile& file, Provider provider) {
  return precision == Precision::Auto || precision == precision_of(file, provider);
}

std::string describe(Precision precision, const OnnxFile& file, Provider provider) {
  const Precision actual = precision_of(file, provider);
  if (provider == Provider::TensorRt) {
    require_precision(precision, actual, "TensorRT");
    return "TensorRT provider, FP16";
  }
  require_precision(precision, actual, "ONNX Runtime, which keeps the file's own types,");
  return fmt::format("{} provider, {}", provider == Provider::Cpu ? "CPU" : "CUDA",
                     describe_precision(actual, file));
}

OpenedNetwork open_on_cpu(Queue& queue, const NetworkRequest& request, Route route) {
  const std::string setting = describe(request.precision, *request.file, Provider::Cpu);
  const auto runner =
      std::make_shared<SessionRunner>(queue, request, Provider::Cpu, purpose_on(route));
  return {as_network(queue, runner, route), Backend::OnnxRuntime,
          fmt::format("ONNX Runtime {}, {}, {} x {} threads{}", version(), setting,
                      runner->workers(), runner->threads_per_worker(), describe_copies(route))};
}

OpenedNetwork open_on_gpu(Queue& queue, const NetworkRequest& request, Provider provider) {
  const std::string setting = describe(request.precision, *request.file, provider);
  const auto runner = std::make_shared<SessionRunner>(queue, request, provider, Purpose::Device);
  return {as_network(queue, runner, Route::Stream),
          provider == Provider::TensorRt ? Backend::TensorRt : Backend::OnnxRuntime,
          fmt::format("ONNX Runtime {}, {}", version(), setting), true};
}

}  // namespace zerohop::ort
