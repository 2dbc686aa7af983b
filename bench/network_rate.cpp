// Measures a network alone, with its input already on the device, and prints one JSON object.

#include <array>
#include <chrono>
#include <cstring>
#include <iostream>

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "core/files.hpp"
#include "core/half.hpp"
#include "core/implementations.hpp"
#include "core/open_device.hpp"
#include "engine/native/native_network.hpp"

namespace {

using namespace zerohop;
using Clock = std::chrono::steady_clock;
using Json = nlohmann::ordered_json;

struct Options {
  std::filesystem::path model;
  std::filesystem::path input;
  int size = 0;
  int batch = 0;
  std::string device = "auto";
  Backend backend = Backend::Auto;
  double seconds = 3;
  std::filesystem::path cache_folder = default_cache_folder();
  bool steps = false;
  bool trials = false;
};

void declare(CLI::App& app, Options& options) {
  std::map<std::string, Backend> backends;
  for (const Backend backend : {Backend::Auto, Backend::Native, Backend::OnnxRuntime,
                                Backend::OpenVino, Backend::TensorRt}) {
    backends.emplace(to_string(backend), backend);
  }
  app.add_option("model", options.model, "An ONNX file that takes RGB images")->required();
  app.add_option("--input", options.input, "Raw float32 NCHW items, repeated to fill the batch")
      ->required();
  app.add_option("--size", options.size, "The side of the square input")
      ->required()
      ->check(CLI::PositiveNumber);
  app.add_option("--batch", options.batch)->required()->check(CLI::PositiveNumber);
  app.add_option("--device", options.device, "auto, cpu or cuda[:N]");
  const auto choose = [&options, backends](const std::string& name) {
    options.backend = backends.at(name);
  };
  app.add_option_function<std::string>("--backend", choose)->check(CLI::IsMember(backends));
  app.add_option("--seconds", options.seconds, "How long to measure")->check(CLI::PositiveNumber);
  app.add_option("--cache-dir", options.cache_folder, "Where tuning is kept");
  app.add_flag("--steps", options.steps, "Also time each step of the native engine's plan");
  app.add_flag("--trials", options.trials, "Also time and check every kernel that the tuner tries");
}

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

std::vector<float> read_items(const std::filesystem::path& path, const Shape& shape) {
  const std::string bytes = read_file(path);
  if (bytes.empty() || bytes.size() % (shape.elements() * sizeof(float)) != 0) {
    throw Error("misconfig.input_shape",
                fmt::format("{} has {} bytes, which are not whole float32 items of shape {}",
                            quoted(path), bytes.size(), to_string(shape)),
                "give the --size that it was written for");
  }
  std::vector<float> values(bytes.size() / sizeof(float));
  std::memcpy(values.data(), bytes.data(), bytes.size());
  return values;
}

template <class Element>
void fill(Queue& queue, const Tensor& input, const std::vector<float>& values) {
  const Buffer host = Buffer::allocate(input.buffer().size());
  std::memset(host.data(), 0, host.size());
  const native::Layout whole{input.shape(), input.strides()};
  const std::vector<std::int64_t> offsets = native::offsets_of(native::sliced(whole, 0, 0, 1));
  for (std::size_t item = 0; item < static_cast<std::size_t>(input.shape()[0]); ++item) {
    const float* value = &values[item * offsets.size() % values.size()];
    for (const std::int64_t offset : offsets) {
      host.as<Element>()[item * input.strides()[0] + offset] = static_cast<Element>(*value++);
    }
  }
  queue.copy(host, input.buffer());
  queue.synchronize();
}

/// Keeps a second batch enqueued, so that the device never waits for the host.
double seconds_per_batch(Queue& queue, Network& network, int batch, double seconds) {
  const std::array fences{queue.device().make_fence(), queue.device().make_fence()};
  const Clock::time_point start = Clock::now();
  int batches = 0;
  do {
    network.enqueue(batch);
    queue.record(*fences[batches % 2]);
    fences[++batches % 2]->wait();
  } while (seconds_since(start) < seconds);
  queue.synchronize();
  return seconds_since(start) / batches;
}

Json time_steps(native::NativeNetwork& network) {
  Json steps = Json::array();
  for (const native::StepTime& time : network.time_steps()) {
    const native::Step& step = network.plan().steps[steps.size()];
    steps.push_back({{"name", step.name},
                     {"step", native::signature(network.plan(), step)},
                     {"kernel", time.kernel},
                     {"microseconds", time.seconds * 1e6}});
  }
  return steps;
}

Json try_every_kernel(Queue& queue, const Options& options, const Shape& shape) {
  const auto plan = std::make_shared<const native::Plan>(
      native::compile(*OnnxFile::load(options.model), {&shape, 1}, options.batch));
  Json trials = Json::object();
  const auto note = [&trials](const native::TrialResult& trial) {
    trials[trial.signature].push_back({{"kernel", trial.kernel},
                                       {"microseconds", trial.seconds * 1e6},
                                       {"is_right", trial.is_right}});
  };
  make_on<native::NativeNetwork>(queue, {.plan = plan, .on_trial = note});
  return trials;
}

Json measure(const Options& options) {
  const Shape shape{1, 3, options.size, options.size};
  const std::vector<float> values = read_items(options.input, shape);
  const auto device = open_device(Device::parse(options.device), MemoryMode::Auto).context;
  const auto queue = device->make_queue(Priority::Normal);

  const Clock::time_point start = Clock::now();
  const OpenedNetwork opened = open_network(*queue, {OnnxFile::load(options.model),
                                                     options.backend,
                                                     options.batch,
                                                     {shape},
                                                     options.cache_folder});
  const double open_seconds = seconds_since(start);

  Network& network = *opened.network;
  const Tensor& input = network.inputs().front();
  if (input.type() == DataType::Float16) {
    fill<Half>(*queue, input, values);
  } else if (input.type() == DataType::Float32) {
    fill<float>(*queue, input, values);
  } else {
    throw Error("model.unsupported", fmt::format("the input is {}", to_string(input.type())),
                "measure a model that takes float16 or float32");
  }
  // A first stretch, not counted, lets clocks and caches settle.
  seconds_per_batch(*queue, network, options.batch, options.seconds / 5);
  const double seconds = seconds_per_batch(*queue, network, options.batch, options.seconds);

  Json report{{"fps", options.batch / seconds},       {"ms_per_batch", seconds * 1e3},
              {"open_seconds", open_seconds},         {"device", device->name()},
              {"backend", to_string(opened.backend)}, {"detail", opened.detail}};
  if (auto* engine = dynamic_cast<native::NativeNetwork*>(&network); engine && options.steps) {
    report["steps"] = time_steps(*engine);
  }
  if (options.trials) {
    report["trials"] = try_every_kernel(*queue, options, shape);
  }
  return report;
}

}  // namespace

int main(int argc, char** argv) try {
  CLI::App app("Measures the rate of a network alone");
  Options options;
  declare(app, options);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  std::cout << measure(options).dump(2, ' ', false, Json::error_handler_t::replace) << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
