#include "engine/cuda/tuner.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "core/cpu_device.hpp"
#include "core/cuda/cuda_support.hpp"
#include "core/device_context.hpp"
#include "core/digest.hpp"
#include "core/shelf.hpp"
#include "core/worker_pool.hpp"
#include "engine/cuda/trials.hpp"
#include "engine/native/tuning_cache.hpp"
#include "zerohop/error.hpp"

namespace zerohop::native {
namespace {

/// Raise it when the kernels change, so that old choices are made again.
constexpr int kKernelsVersion = 3;
constexpr int kMostThreads = 16;

struct Candidate {
  ChosenKernel choice;
  double seconds = 0;
};

struct Layer {
  std::string signature;
  Convolution convolution;
  std::vector<Candidate> candidates;
  ChosenKernel chosen;
};

/// All that a tuning from the cache depends on.
struct Origin {
  Device device;
  std::filesystem::path path;
  Choices choices;

  friend bool operator==(const Origin&, const Origin&) = default;
};

/// Runs that each read cuDNN's plans back make a process grow, so later runs use the same ones. It
/// is never destroyed, because cuDNN may be gone by then.
Shelf<Origin, Tuning>& idle_tunings() {
  constexpr std::size_t kRoom = 8;
  static auto* const shelf = new Shelf<Origin, Tuning>(kRoom);
  return *shelf;
}

std::string cache_name(const DeviceContext& device, const std::string& model_hash,
                       const std::map<std::string, Convolution>& layers) {
  int driver = 0;
  check(cudaDriverGetVersion(&driver), "tell its version");
  std::string setting = fmt::format("{} {} {} {} {}", kKernelsVersion, device.name(), driver,
                                    CUDART_VERSION, cudnnGetVersion());
  for (const auto& [signature, layer] : layers) {
    setting += fmt::format("\n{} {}", layer.batch, signature);
  }
  return fmt::format("{}-{}.tuning", model_hash, digest(setting));
}

/// Its kernel is null if the choice cannot be brought back.
ChosenKernel restore(const Convolution& layer, const Choice& choice, const cudnn::Handle& handle) {
  const auto tuned = std::ranges::find(tuned_families(), choice.family, &KernelFamily::name);
  const KernelFamily& family = tuned == tuned_families().end() ? plain_family() : *tuned;
  try {
    return {&family,
            family.name == choice.family ? family.restore(layer, choice.state, handle) : nullptr};
  } catch (const Error&) {
    return {};
  }
}

void prepare(Layer& layer, const Choices& cached, bool tries_all, const cudnn::Handle& handle) {
  if (const auto choice = cached.find(layer.signature); choice != cached.end()) {
    layer.chosen = restore(layer.convolution, choice->second, handle);
  }
  if (layer.chosen.kernel) {
    return;
  }
  for (const KernelFamily& family : tuned_families()) {
    const std::vector<KernelPointer> kernels = family.propose(layer.convolution, handle);
    for (const KernelPointer& kernel : kernels) {
      layer.candidates.push_back({{&family, kernel}});
    }
    if (family.is_enough(layer.convolution) && !kernels.empty() && !tries_all) {
      return;
    }
  }
}

/// Compiling is most of the time, and is spread over the cores.
void prepare_all(const DeviceContext& device, std::vector<Layer>& layers, const Choices& cached,
                 bool tries_all) {
  const int count = static_cast<int>(layers.size());
  WorkerPool pool(std::min({count, available_cores(), kMostThreads}));
  const std::vector<cudnn::Handle> handles(pool.size());
  pool.for_each(count, [&](int index, int worker) {
    device.bind_thread();
    prepare(layers[index], cached, tries_all, handles[worker]);
  });
}

ChosenKernel fastest_right_kernel(Queue& queue, Layer& layer, const NativeNetwork::Config& config) {
  std::size_t workspace_bytes = 0;
  for (const Candidate& candidate : layer.candidates) {
    workspace_bytes = std::max(workspace_bytes, candidate.choice.kernel->workspace_bytes());
  }
  Trial trial(queue, layer.convolution, workspace_bytes);
  const auto is_right = [&trial](const Candidate& candidate) {
    return std::isfinite(candidate.seconds) && trial.is_right(*candidate.choice.kernel);
  };
  for (Candidate& candidate : layer.candidates) {
    candidate.seconds = trial.time(*candidate.choice.kernel);
    if (config.on_trial) {
      config.on_trial(
          {layer.signature, candidate.choice.name(), candidate.seconds, is_right(candidate)});
    }
  }
  std::ranges::stable_sort(layer.candidates, {}, &Candidate::seconds);
  for (const Candidate& candidate : layer.candidates) {
    if (is_right(candidate)) {
      return candidate.choice;
    }
  }
  queue.synchronize();
  return {&plain_family(), plain_family().restore(layer.convolution, {}, {})};
}

/// Returns what the report should say. A cache that cannot be written only costs time.
std::string save(const std::filesystem::path& path, const Tuning& tuning) {
  try {
    Choices choices;
    for (const auto& [signature, chosen] : tuning.kernels) {
      choices[signature] = {std::string(chosen.family->name), chosen.kernel->save()};
    }
    save_choices(path, choices);
    return "tuned now and cached";
  } catch (const Error& error) {
    return "tuned now but not cached: " + error.cause();
  }
}

}  // namespace

std::string ChosenKernel::name() const {
  const std::string variant = kernel->describe();
  return fmt::format("{}{}{}", family->name, variant.empty() ? "" : " ", variant);
}

std::shared_ptr<const Tuning> choose_kernels(Queue& queue,
                                             const std::map<std::string, Convolution>& layers,
                                             const NativeNetwork::Config& config) {
  const std::filesystem::path& cache_folder = config.cache_folder;
  const std::filesystem::path path =
      cache_folder / "native" / cache_name(queue.device(), config.model_hash, layers);
  Origin origin{queue.device().device(), path,
                cache_folder.empty() ? Choices() : load_choices(path)};
  if (std::shared_ptr<Tuning> idle = idle_tunings().take(origin)) {
    return idle;
  }
  std::vector<Layer> work;
  work.reserve(layers.size());
  for (const auto& [signature, convolution] : layers) {
    work.push_back({signature, convolution});
  }
  prepare_all(queue.device(), work, origin.choices,
              /*tries_all=*/config.on_trial != nullptr);

  Tuning tuning{.detail = "tuning from the cache"};
  bool has_tuned = false;
  int plain = 0;
  int from_cudnn = 0;
  for (Layer& layer : work) {
    if (!layer.chosen.kernel) {
      layer.chosen = fastest_right_kernel(queue, layer, config);
      has_tuned = true;
    }
    plain += layer.chosen.family == &plain_family() ? 1 : 0;
    from_cudnn += layer.chosen.family->name.starts_with("cudnn") ? 1 : 0;
    tuning.kernels[layer.signature] = layer.chosen;
  }
  if (has_tuned) {
    tuning.detail = cache_folder.empty() ? "tuned now" : save(path, tuning);
  }
  if (from_cudnn > 0) {
    tuning.detail += fmt::format(", {} of {} layer shapes on cuDNN {}.{}", from_cudnn, work.size(),
                                 cudnnGetVersion() / 10000, cudnnGetVersion() / 100 % 100);
  }
  if (plain > 0) {
    tuning.detail +=
        fmt::format(", {} of {} layer shapes on the slow plain kernel", plain, work.size());
  }
  return from_cudnn > 0 && !has_tuned ? idle_tunings().adopt(std::move(origin), std::move(tuning))
                                      : std::make_shared<Tuning>(std::move(tuning));
}

}  // namespace zerohop::native
