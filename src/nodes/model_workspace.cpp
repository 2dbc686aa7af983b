#include "nodes/model_workspace.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include <fmt/format.h>

#include "core/implementations.hpp"
#include "engine/batching.hpp"
#include "nodes/required.hpp"

namespace zerohop::nodes {
namespace {

/// A batch's tensors, for a step with no network beside it: what goes in is what comes out.
class NoNetwork final : public Network {
 public:
  NoNetwork(DeviceContext& device, std::span<const TensorSpec> items, int batch) {
    for (const TensorSpec& item : items) {
      Shape shape = item.shape;
      shape[0] = batch;
      const Buffer bytes = device.allocate(shape.elements() * size_of(item.type), Purpose::Device);
      tensors_.emplace_back(bytes, item.type, shape);
    }
  }

  std::span<const Tensor> inputs() const override { return tensors_; }
  std::span<const Tensor> outputs() const override { return tensors_; }
  void enqueue(int /*count*/) override {}

 private:
  std::vector<Tensor> tensors_;
};

Selection selection_for(const Recipe& recipe, const StageFacts& facts) {
  const ModelOptions& options = recipe.options;
  const ObjectLayout* const head = recipe.layout.objects();
  return {.threshold = std::clamp(facts.weakest_score.value_or(1), 0.0F, options.confidence),
          .confidence = options.confidence,
          .iou = head != nullptr && head->needs_nms ? options.iou
                                                    : std::numeric_limits<float>::infinity(),
          .agnostic = options.agnostic_nms,
          .max_objects = options.max_objects};
}

void require_room(const HeadReader::Room& room, const Recipe& recipe) {
  constexpr std::size_t kMostBytes = std::size_t{1} << 30;
  if (room.detail_bytes > kMostBytes) {
    throw Error(
        "misconfig.option",
        fmt::format("the results of a frame could take {} MB with {} objects at {}",
                    room.detail_bytes >> 20, recipe.options.max_objects, to_string(recipe.input)),
        "lower --max-det or --size");
  }
}

}  // namespace

std::unique_ptr<ModelWorkspace> ModelWorkspace::open(StageContext& stage,
                                                     const ModelContract& terms, int batch,
                                                     std::span<const TensorSpec> taken,
                                                     std::vector<Tensor> example) {
  const LoadedModel& model = *terms.model;
  const ModelSteps steps = terms.steps;
  Queue& queue = stage.queue();
  if (!steps.infers()) {
    return std::make_unique<ModelWorkspace>(
        stage, terms, batch, std::make_unique<NoNetwork>(queue.device(), taken, batch));
  }
  NetworkRequest request = model.request(batch, shapes_of(taken));
  request.example = std::move(example);
  request.shapes_may_change = terms.shapes_may_change();
  std::optional<OpenedNetwork> opened =
      steps.is_network_alone() ? open_if_batched(queue, request) : open_network(queue, request);
  if (!opened) {
    return nullptr;
  }
  stage.journal().choose(
      terms.for_report({"backend", std::string(to_string(opened->backend)), opened->detail}));
  return std::make_unique<ModelWorkspace>(stage, terms, batch, std::move(opened->network));
}

ModelWorkspace::ModelWorkspace(StageContext& stage, const ModelContract& terms, int batch,
                               std::unique_ptr<Network> network)
    : model_(*terms.model),
      batch_(batch),
      network_(std::move(network)),
      rearranger_(make_on<Rearranger>(stage.queue())) {
  Queue& queue = stage.queue();
  if (terms.steps.takes_images()) {
    preprocessor_ =
        make_on<Preprocessor>(queue, {network_->inputs()[0], model_.recipe().layout.format});
    preprocess_jobs_.reserve(batch);
  }
  if (terms.steps.gives_objects()) {
    const Recipe& recipe = model_.recipe();
    const HeadReader::Config config{selection_for(recipe, stage.facts()), recipe.class_ids, batch};
    reader_ = std::visit([&](const auto& head) { return open_reader(queue, head, config); },
                         recipe.head_in(network_->outputs()));
    require_room(reader_->room(), recipe);
    result_jobs_.reserve(batch);
  }
}

void ModelWorkspace::preprocess(std::span<Sample* const> samples) {
  const Recipe& recipe = model_.recipe();
  preprocess_jobs_.clear();
  for (const Sample* sample : samples) {
    preprocess_jobs_.push_back(
        PreprocessJob::of(required_image(*sample), recipe.input, recipe.layout.format));
  }
  preprocessor_->enqueue(preprocess_jobs_);
}

void ModelWorkspace::copy_in(std::span<Sample* const> samples, std::span<const TensorSpec> taken) {
  for (int item = 0; item < std::ssize(samples); ++item) {
    for (std::size_t port = 0; port < taken.size(); ++port) {
      rearranger_->enqueue(samples[item]->tensor(taken[port].name),
                           item_of(network_->inputs()[port], item));
    }
  }
}

// Without an image, the network's input is taken to have shown the whole region; and a sample that
// never was a frame gets results in that input's pixels.
Mapping ModelWorkspace::mapping_of(const Sample& sample) const {
  const Recipe& recipe = model_.recipe();
  const Placement placement = sample.image()
                                  ? recipe.layout.format.place(sample.image().size(), recipe.input)
                                  : Placement{.size = recipe.input};
  return sample.size() == Size() ? Mapping{placement, whole(recipe.input), recipe.input}
                                 : Mapping{placement, sample.region(), sample.size()};
}

void ModelWorkspace::copy_out(std::span<Sample* const> samples, std::span<const TensorSpec> given,
                              std::span<BufferPool* const> pools) {
  for (int item = 0; item < std::ssize(samples); ++item) {
    for (std::size_t port = 0; port < given.size(); ++port) {
      const Tensor result = item_of(network_->outputs()[port], item);
      const DataType type = given[port].type;
      const Tensor copy(pools[port]->acquire(result.shape().elements() * size_of(type)), type,
                        result.shape());
      rearranger_->enqueue(result, copy);
      samples[item]->set_tensor(given[port].name, copy);
    }
  }
}

}  // namespace zerohop::nodes
