#include "engine/cuda/cudnn_convolution.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "engine/cuda/kernels.hpp"
#include "zerohop/error.hpp"

namespace zerohop::native {
namespace {

using cudnn::Descriptor;

/// Each fused plan costs about half a second of one core to compile.
constexpr std::size_t kFusedPlans = 6;
/// Values of the kernel knob that the heuristics leave out. On Hopper, with cuDNN 9.19, trying all
/// 56 showed these to be up to a fifth faster for wide 3x3 layers. Elsewhere they are refused, or
/// lose the trial.
constexpr std::array<std::int64_t, 2> kUnrankedKernels{40, 26};
constexpr int kWideFilters = 96;
/// Steps may run side by side, so each has a workspace of its own.
constexpr std::size_t kMostWorkspaceBytes = 32 << 20;

class CudnnKernel final : public ConvolutionKernel {
 public:
  CudnnKernel(CudnnForm form, Descriptor plan, cudnn::Handle handle)
      : form_(form), plan_(std::move(plan)), handle_(std::move(handle)) {}

  std::size_t workspace_bytes() const override {
    return plan_.integer(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE);
  }

  std::string save() const override {
    const auto text =
        plan_.array<char>(CUDNN_ATTR_EXECUTION_PLAN_JSON_REPRESENTATION, CUDNN_TYPE_CHAR);
    return {text.begin(), text.end()};
  }

  void launch(const Convolution& layer, void* workspace, cudaStream_t stream) const override {
    cudnn::check(cudnnSetStream(handle_.get(), stream), "take a stream");
    CudnnScalars scalars(layer);
    const Descriptor addresses = describe_addresses(form_, layer, scalars, workspace);
    cudnn::check(cudnnBackendExecute(handle_.get(), plan_.get(), addresses.get()),
                 "run a convolution");
    if (form_ == CudnnForm::Bare) {
      launch_epilogue(layer, stream);
    }
  }

 private:
  CudnnForm form_;
  Descriptor plan_;
  cudnn::Handle handle_;
};

Descriptor engine_of(const Descriptor& config) {
  return config.part(CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_BACKEND_ENGINE_DESCRIPTOR);
}

bool is_exact_and_repeatable(const Descriptor& engine) {
  const auto notes = engine.array<cudnnBackendNumericalNote_t>(CUDNN_ATTR_ENGINE_NUMERICAL_NOTE,
                                                               CUDNN_TYPE_NUMERICAL_NOTE);
  return std::ranges::none_of(notes, [](cudnnBackendNumericalNote_t note) {
    return note == CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC ||
           note == CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION;
  });
}

/// Builds candidates for one form of one layer. cuDNN says that it does not support something by
/// failing, even for a configuration that it ranked, so a failure only costs that candidate.
class Proposal {
 public:
  Proposal(CudnnForm form, const Convolution& layer, const cudnn::Handle& handle)
      : form_(form),
        is_wide_(layer.output.channels >= kWideFilters),
        handle_(handle),
        graph_(describe_graph(form, layer, handle)) {}

  std::vector<KernelPointer> run() {
    add_ranked(CUDNN_HEUR_MODE_A);
    if (kernels_.empty()) {
      add_ranked(CUDNN_HEUR_MODE_FALLBACK);
    }
    if (form_ == CudnnForm::Fused && is_wide_ && !kernels_.empty()) {
      for (const std::int64_t kernel : kUnrankedKernels) {
        attempt([&] { add(config_with_kernel(kernel)); });
      }
    }
    return kernels_;
  }

 private:
  template <class Action>
  static bool attempt(const Action& action) {
    try {
      action();
      return true;
    } catch (const Error&) {
      return false;
    }
  }

  void add_ranked(cudnnBackendHeurMode_t mode) {
    std::vector<Descriptor> configs;
    attempt([&] {
      configs = Descriptor(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR)
                    .set(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, graph_)
                    .set(CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, mode)
                    .finalize()
                    .parts(CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR);
    });
    const std::size_t wanted = form_ == CudnnForm::Bare ? 1 : kFusedPlans;
    for (const Descriptor& config : configs) {
      if (kernels_.size() < wanted) {
        attempt([&] { add(config); });
      }
    }
  }

  Descriptor config_with_kernel(std::int64_t kernel) const {
    const Descriptor engine = Descriptor(CUDNN_BACKEND_ENGINE_DESCRIPTOR)
                                  .set(CUDNN_ATTR_ENGINE_OPERATION_GRAPH, graph_)
                                  .set_integers(CUDNN_ATTR_ENGINE_GLOBAL_INDEX, {best_engine_})
                                  .finalize();
    const Descriptor knob =
        Descriptor(CUDNN_BACKEND_KNOB_CHOICE_DESCRIPTOR)
            .set(CUDNN_ATTR_KNOB_CHOICE_KNOB_TYPE, CUDNN_TYPE_KNOB_TYPE, CUDNN_KNOB_TYPE_KERNEL_CFG)
            .set_integers(CUDNN_ATTR_KNOB_CHOICE_KNOB_VALUE, {kernel})
            .finalize();
    return Descriptor(CUDNN_BACKEND_ENGINECFG_DESCRIPTOR)
        .set(CUDNN_ATTR_ENGINECFG_ENGINE, engine)
        .set(CUDNN_ATTR_ENGINECFG_KNOB_CHOICES, knob)
        .finalize();
  }

  void add(const Descriptor& config) {
    const Descriptor engine = engine_of(config);
    const std::int64_t index = engine.integer(CUDNN_ATTR_ENGINE_GLOBAL_INDEX);
    if (kernels_.empty()) {
      best_engine_ = index;
    }
    // Lesser engines are written for older GPUs, and are worth compiling only when choice is short.
    if ((index != best_engine_ && kernels_.size() >= kFusedPlans / 2) ||
        !is_exact_and_repeatable(engine)) {
      return;
    }
    const Descriptor plan = Descriptor(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR)
                                .set(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, handle_)
                                .set(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, config)
                                .finalize();
    const auto kernel = std::make_shared<CudnnKernel>(form_, plan, handle_);
    if (kernel->workspace_bytes() <= kMostWorkspaceBytes) {
      kernels_.push_back(kernel);
    }
  }

  CudnnForm form_;
  bool is_wide_;
  cudnn::Handle handle_;
  Descriptor graph_;
  std::int64_t best_engine_ = 0;
  std::vector<KernelPointer> kernels_;
};

}  // namespace

std::vector<KernelPointer> propose_cudnn(CudnnForm form, const Convolution& layer,
                                         const cudnn::Handle& handle) {
  try {
    return suits(form, layer) ? Proposal(form, layer, handle).run() : std::vector<KernelPointer>();
  } catch (const Error&) {
    return {};
  }
}

KernelPointer restore_cudnn(CudnnForm form, const std::string& state, const cudnn::Handle& handle) {
  const Descriptor plan = Descriptor(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR)
                              .set(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, handle)
                              .set_array(CUDNN_ATTR_EXECUTION_PLAN_JSON_REPRESENTATION,
                                         CUDNN_TYPE_CHAR, state.size(), state.data())
                              .finalize();
  return std::make_shared<CudnnKernel>(form, plan, handle);
}

}  // namespace zerohop::native
