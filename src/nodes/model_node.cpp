#include "nodes/model_node.hpp"

#include <algorithm>
#include <list>
#include <utility>

#include "core/data_types.hpp"
#include "core/options.hpp"
#include "engine/batching.hpp"
#include "engine/onnxruntime/unbatched.hpp"
#include "nodes/frame_skipper.hpp"
#include "nodes/tiler.hpp"

namespace zerohop::nodes {
namespace {

/// Each holds a whole network's memory, so only those for the latest shapes stay open.
constexpr std::size_t kMostWorkspaces = 4;
constexpr int kLongestStride = 1000;

class ModelNode final : public Node, public Plannable {
 public:
  ModelNode(std::shared_ptr<const LoadedModel> model, ModelSteps steps, int detect_every)
      : terms_{std::move(model), steps, detect_every} {
    require_within("the frames for each detection", detect_every, 1, kLongestStride);
    if (terms_.model->options.tile && !steps.is_whole()) {
      throw Error("misconfig.option", "a model with tiles cannot run as separate steps",
                  "use Model::graph, or leave out the tiles");
    }
  }

  int frames_per_item() const override { return terms_.detect_every; }

  Contract contract() const override { return terms_.before_fit(); }

  void fit(std::span<const TensorSpec> arriving, Contract& contract) override {
    terms_.fit(arriving, contract);
  }

  void explain(PlanStep& step, const PlanTarget& target) const override {
    terms_.explain(step, target);
  }

  std::unique_ptr<Node> fuse(const Node& next) const override {
    const auto* const other = dynamic_cast<const ModelNode*>(&next);
    if (other == nullptr || !terms_.model->is_same_as(*other->terms_.model)) {
      return nullptr;
    }
    const ModelContract& later = other->terms_;
    const bool follows =
        static_cast<int>(later.steps.first) == static_cast<int>(terms_.steps.last) + 1;
    if (!follows || !terms_.unbatched_because.empty() || !later.unbatched_because.empty()) {
      return nullptr;
    }
    return make_model_node(terms_.model, {terms_.steps.first, later.steps.last});
  }

  void open(NodeContext& context) override {
    stage_ = &StageContext::of(context);
    const ModelSteps steps = terms_.steps;
    // Only images that all go through at once pass each step once in a batch.
    if (steps.takes_images() && steps.infers() && terms_.detect_every == 1 && !options().tile) {
      rows_ = {stage_->add_step("preprocess"), stage_->add_step("network")};
      if (steps.gives_objects()) {
        const bool has_boxes = terms_.model->recipe().layout.task() == Task::Detect;
        rows_.push_back(stage_->add_step(has_boxes ? "boxes and NMS" : "results"));
      }
    }
    if (steps.gives_objects()) {
      name_classes();
      results_ = std::make_unique<ResultPools>(*stage_);
    }
    if (terms_.detect_every > 1) {
      skipper_ = std::make_unique<FrameSkipper>(stage_->queue(), terms_.detect_every);
    }
    while (pools_.size() < terms_.given.size()) {
      pools_.push_back(&stage_->add_result_pool(Purpose::Device));
    }
    waiting_.reserve(stage_->batch_size());
    group_.reserve(stage_->batch_size());
    shapes_ = shapes_of(terms_.taken);
    stage_->journal().choose(terms_.for_report(terms_.model_choice(batch())));

    if (!terms_.unbatched_because.empty()) {
      open_unbatched(terms_.unbatched_because);
    } else if (can_open_without_a_sample()) {
      open_workspace({});
    }
    if (options().tile) {
      tiler_ = std::make_unique<Tiler>(stage_->queue(), *workspaces_.front().workspace, options());
    }
  }

  void process(std::span<Sample> batch, NodeContext& context) override {
    waiting_.clear();
    for (Sample& sample : batch) {
      check_tensors(sample);
      if (!skipper_ || !skipper_->skips(sample)) {
        waiting_.push_back(&sample);
      }
    }
    if (tiler_) {
      tiler_->run(waiting_, *results_);
      waiting_.clear();
    }
    while (!waiting_.empty()) {
      take_group();
      if (ModelWorkspace* const workspace = workspace_for_group()) {
        run_batched(*workspace);
      } else {
        std::ranges::for_each(group_, [this](Sample* sample) { run_unbatched(*sample); });
      }
    }
    for (Sample& sample : batch) {
      if (results_) {
        sample.set_labels(labels_);
        SampleInternals::class_names(sample) = class_names_;
      }
      context.emit(std::move(sample));
    }
  }

  void stream_ended(int stream, NodeContext& /*context*/) override {
    if (skipper_) {
      skipper_->end_stream(stream);
    }
  }

 private:
  struct OpenWorkspace {
    std::vector<Shape> shapes;
    std::unique_ptr<ModelWorkspace> workspace;
  };

  const ModelOptions& options() const { return terms_.model->options; }
  int batch() const { return terms_.batch_in(stage_->batch_size()); }

  void name_classes() {
    const Layout& layout = terms_.model->recipe().layout;
    if (layout.task() == Task::Classify) {
      class_names_ = std::make_shared<const std::vector<Labels>>(1, layout.labels);
    } else if (!layout.labels.empty()) {
      labels_ = {terms_.model, &layout.labels};
    }
  }

  /// ONNX Runtime runs once as it opens, and zeros are safe only as real numbers.
  bool can_open_without_a_sample() const {
    const bool is_native = options().backend == Backend::Native;
    return terms_.has_fixed_shapes() &&
           (is_native || std::ranges::all_of(terms_.taken, is_floating, &TensorSpec::type));
  }

  /// The extents that were still dynamic when the node was fitted.
  void check_tensors(const Sample& sample) const {
    for (std::size_t port = 0; terms_.ports && port < terms_.taken.size(); ++port) {
      const Tensor& tensor = sample.tensor(terms_.taken[port].name);
      terms_.ports->require(port, tensor.type(), tensor.shape());
    }
  }

  /// Moves the first waiting sample, and a batch of those with its shapes, into the group.
  void take_group() {
    const std::size_t ports = terms_.ports ? shapes_.size() : 0;
    const auto shape_of = [this](const Sample* sample, std::size_t port) -> const Shape& {
      return sample->tensor(terms_.taken[port].name).shape();
    };
    for (std::size_t port = 0; port < ports; ++port) {
      shapes_[port] = shape_of(waiting_.front(), port);
    }
    const auto is_alike = [&](const Sample* sample) {
      for (std::size_t port = 0; port < ports; ++port) {
        if (shape_of(sample, port) != shapes_[port]) {
          return false;
        }
      }
      return true;
    };
    group_.clear();
    for (Sample*& sample : waiting_) {
      if (std::ssize(group_) < batch() && is_alike(sample)) {
        group_.push_back(std::exchange(sample, nullptr));
      }
    }
    std::erase(waiting_, nullptr);
  }

  std::vector<Tensor> tensors_of(const Sample& sample) const {
    std::vector<Tensor> tensors;
    tensors.reserve(terms_.taken.size());
    for (const TensorSpec& spec : terms_.taken) {
      tensors.push_back(sample.tensor(spec.name));
    }
    return tensors;
  }

  /// Null if the group must run unbatched.
  ModelWorkspace* workspace_for_group() {
    if (!terms_.unbatched_because.empty()) {
      return nullptr;
    }
    const auto found = std::ranges::find(workspaces_, shapes_, &OpenWorkspace::shapes);
    if (found != workspaces_.end()) {
      workspaces_.splice(workspaces_.begin(), workspaces_, found);
      return found->workspace.get();
    }
    const std::string_view reason = why_unbatched(shapes_);
    if (!reason.empty() && terms_.steps.is_network_alone()) {
      open_unbatched(reason);
      return nullptr;
    }
    return open_workspace(tensors_of(*group_.front()));
  }

  ModelWorkspace* open_workspace(std::vector<Tensor> example) {
    const WarmUp warm_up;
    if (workspaces_.size() == kMostWorkspaces) {
      stage_->queue().synchronize();
      workspaces_.pop_back();
    }
    std::vector<TensorSpec> taken = terms_.taken;
    for (std::size_t port = 0; port < taken.size(); ++port) {
      taken[port].shape = shapes_[port];
    }
    auto workspace = ModelWorkspace::open(*stage_, terms_, batch(), taken, std::move(example));
    if (!workspace) {
      terms_.unbatched_because = kOutputLacksBatch;
      open_unbatched(kOutputLacksBatch);
      return nullptr;
    }
    return workspaces_.emplace_front(shapes_, std::move(workspace)).workspace.get();
  }

  void open_unbatched(std::string_view reason) {
    if (!unbatched_) {
      terms_.require_may_run_unbatched(reason);
      unbatched_ = std::make_unique<ort::Unbatched>(terms_.model->file);
      stage_->journal().choose(terms_.for_report(terms_.unbatched_choice(reason)));
    }
  }

  void begin_row(std::size_t row) {
    if (row < rows_.size()) {
      stage_->begin_step(rows_[row]);
    }
  }

  void run_batched(ModelWorkspace& workspace) {
    begin_row(0);
    terms_.steps.takes_images() ? workspace.preprocess(group_)
                                : workspace.copy_in(group_, terms_.taken);
    begin_row(1);
    workspace.infer(static_cast<int>(group_.size()));
    begin_row(2);
    if (results_) {
      workspace.read(group_,
                     [&](int item) { return results_->give(*group_[item], workspace.room()); });
    } else {
      workspace.copy_out(group_, terms_.given, pools_);
    }
  }

  void run_unbatched(Sample& sample) {
    // A result may be of any size, so its pool may have to grow.
    const WarmUp warm_up;
    Queue& queue = stage_->queue();
    std::vector<Tensor> inputs = tensors_of(sample);
    const std::vector<Tensor> results = unbatched_->run(queue, inputs);
    for (std::size_t port = 0; port < results.size(); ++port) {
      const Tensor& result = results[port];
      const Buffer copy = pools_[port]->acquire(result.buffer().size());
      if (copy.size() > 0) {
        queue.copy(result.buffer(), copy);
        queue.synchronize();
      }
      sample.set_tensor(terms_.given[port].name, {copy, result.type(), result.shape()});
    }
  }

  ModelContract terms_;
  StageContext* stage_ = nullptr;
  std::shared_ptr<const Labels> labels_;
  std::shared_ptr<const std::vector<Labels>> class_names_;
  /// Its rows in the report, if it has one for each step.
  std::vector<int> rows_;
  /// Null unless it gives objects.
  std::unique_ptr<ResultPools> results_;
  /// One for each tensor given.
  std::vector<BufferPool*> pools_;
  /// The last used comes first.
  std::list<OpenWorkspace> workspaces_;
  std::unique_ptr<ort::Unbatched> unbatched_;
  std::unique_ptr<FrameSkipper> skipper_;
  std::unique_ptr<Tiler> tiler_;

  /// A batch is run in groups of equal shapes.
  std::vector<Sample*> waiting_;
  std::vector<Sample*> group_;
  std::vector<Shape> shapes_;
};

}  // namespace

std::unique_ptr<Node> make_model_node(std::shared_ptr<const LoadedModel> model, ModelSteps steps,
                                      const PredictOptions& options) {
  return std::make_unique<ModelNode>(std::move(model), steps, options.detect_every);
}

}  // namespace zerohop::nodes
