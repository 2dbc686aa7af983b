#include "engine/openvino/networks.hpp"

#include <algorithm>
#include <exception>

#include "core/cpu_device.hpp"
#include "engine/openvino/compiled_model.hpp"
#include "engine/openvino/integer_kernels.hpp"
#include "engine/precision.hpp"

namespace zerohop::vino {
namespace {

constexpr int kProfiledCalls = 9;

/// Quantised layers gain nothing from BF16, and rounding their inputs moves their codes.
bool may_take_bf16(const NetworkRequest& request) {
  return request.precision == Precision::Auto && request.stands_bf16 &&
         !is_quantised(*request.file);
}

Precision plainest_precision(const NetworkRequest& request) {
  return request.precision == Precision::Auto ? Precision::Fp32 : request.precision;
}

Precision precision_for(const NetworkRequest& request) {
  return may_take_bf16(request) && cpu_precisions().find("BF16") != std::string::npos
             ? Precision::Bf16
             : plainest_precision(request);
}

int most_streams(const OnnxFile& file) {
  // Streams share the weights that OpenVINO dequantises as it starts, and spoil them for each
  // other.
  return is_statically_quantised(file) ? 1 : available_cores();
}

class CallRunner final : public Runner {
 public:
  // Cores do better on an item each than all on one batch.
  CallRunner(Queue& queue, const NetworkRequest& request, Purpose purpose, bool times_layers)
      : Runner(queue, request, purpose, 1),
        model_(request.file, options_for(request, times_layers)) {
    for (int group = 0; group < groups(); ++group) {
      Call& call = calls_.emplace_back(model_, group_of(inputs(), group));
      if (group == 0) {
        for (const Shape& shape : call.output_shapes()) {
          add_output(shape);
        }
      }
      call.bind_outputs(group_of(outputs(), group));
    }
  }

  const std::string& detail() const { return model_.detail(); }

  std::vector<LayerTime> layer_times() const {
    std::vector<LayerTime> layers = calls_.front().layer_times();
    const auto items = static_cast<double>(group_of(inputs(), 0).front().shape()[0]);
    for (LayerTime& layer : layers) {
      layer.seconds /= items;
    }
    return layers;
  }

 private:
  CompileOptions options_for(const NetworkRequest& request, bool times_layers) const {
    const int streams = std::min(groups(), most_streams(*request.file));
    CompileOptions options{.precision = precision_for(request),
                           .uses_integer_kernels = are_integer_kernels_sound(*request.file),
                           .streams = streams,
                           .threads_per_stream = available_cores() / streams,
                           .times_layers = times_layers,
                           .cache_folder = request.cache_folder};
    for (const Tensor& input : group_of(inputs(), 0)) {
      options.input_shapes.push_back(input.shape());
    }
    return options;
  }

  void run_groups(int count) override {
    // No call may still be writing when a failure is thrown.
    std::exception_ptr failure;
    for (const auto step : {&Call::start, &Call::wait}) {
      for (Call& call : std::span(calls_).first(count)) {
        try {
          (call.*step)();
        } catch (const Error&) {
          failure = failure ? failure : std::current_exception();
        }
      }
    }
    if (failure) {
      std::rethrow_exception(failure);
    }
  }

  CompiledModel model_;
  std::vector<Call> calls_;
};

}  // namespace

std::string describe(const NetworkRequest& request) {
  return (may_take_bf16(request) ? "BF16 if the CPU has it, else " : "") +
         describe_precision(plainest_precision(request), *request.file);
}

OpenedNetwork open(Queue& queue, const NetworkRequest& request, Route route) {
  const auto runner = std::make_shared<CallRunner>(queue, request, purpose_on(route), false);
  return {as_network(queue, runner, route), Backend::OpenVino,
          runner->detail() + std::string(describe_copies(route))};
}

std::vector<LayerTime> time_layers(NetworkRequest request) {
  request.batch = 1;
  request.cache_folder.clear();
  const auto cpu = open_cpu();
  const auto queue = cpu->make_queue(Priority::Normal);
  CallRunner runner(*queue, request, Purpose::Device, true);
  for (int call = 0; call < kProfiledCalls; ++call) {
    runner.run(1);
  }
  return runner.layer_times();
}

}  // namespace zerohop::vino
