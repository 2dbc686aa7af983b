#include "zerohop/model.hpp"

#include "nodes/model_accuracy.hpp"
#include "nodes/model_benchmark.hpp"
#include "nodes/model_calls.hpp"
#include "nodes/model_descriptions.hpp"
#include "nodes/model_quantize.hpp"

namespace zerohop {
namespace {

Manifest manifest_of(const LoadedModel& model) {
  return {model.recipe().input, model.recipe().layout};
}

/// So that a network of no known family is refused now, and not when a graph is built.
std::shared_ptr<const LoadedModel> recognised(std::shared_ptr<const LoadedModel> model) {
  model->recipe();
  return model;
}

}  // namespace

Model::Model(const std::filesystem::path& path, const ModelOptions& options)
    : Model(std::make_shared<LoadedModel>(path, options)) {}

Model::Model(std::shared_ptr<const LoadedModel> loaded)
    : loaded_(std::move(loaded)), calls_(std::make_shared<ModelCalls>(loaded_)) {}

Model Model::from_bytes(std::string_view bytes, const ModelOptions& options) {
  validate(options);
  return Model(std::make_shared<LoadedModel>(ModelFile::from_bytes(bytes, options), options));
}

const std::filesystem::path& Model::name() const {
  return loaded_->name;
}

const std::vector<TensorSpec>& Model::input_specs() const {
  return loaded_->file->inputs;
}

const std::vector<TensorSpec>& Model::output_specs() const {
  return loaded_->file->outputs;
}

const std::map<std::string, std::string>& Model::metadata() const {
  return loaded_->file->metadata;
}

Graph Model::inference() const {
  return nodes::Inference(loaded_);
}

Tensors Model::run(const Tensors& inputs, const CallOptions& options) const {
  return calls_->run(inputs, options);
}

Tensors Model::run(const Tensor& input, const CallOptions& options) const {
  return calls_->run(Tensors{{"input", input}}, options);
}

Benchmark Model::benchmark(const BenchmarkOptions& options) const {
  return run_benchmark(*loaded_, options);
}

std::string_view Model::family() const {
  return loaded_->recipe().layout.family;
}

Task Model::task() const {
  return loaded_->recipe().layout.task();
}

Size Model::input_size() const {
  return loaded_->recipe().input;
}

const Labels& Model::labels() const {
  return loaded_->recipe().layout.labels;
}

Graph Model::graph(const PredictOptions& options) const {
  nodes::Predict node(recognised(loaded_));
  node.predicting = options;
  return node;
}

Graph Model::second_stage(const SecondStageOptions& options) const {
  nodes::SecondStage node(recognised(loaded_));
  node.staging = options;
  return node;
}

Graph Model::preprocess() const {
  return nodes::Preprocess(recognised(loaded_));
}

Graph Model::postprocess() const {
  return nodes::Postprocess(recognised(loaded_));
}

Sample Model::run(const Image& image, const CallOptions& options) const {
  return run(std::span(&image, 1), options).front();
}

std::vector<Sample> Model::run(std::span<const Image> images, const CallOptions& options) const {
  std::vector<ModelCalls::Push> pushes;
  pushes.reserve(images.size());
  for (const Image& image : images) {
    pushes.push_back({image});
  }
  return calls_->run(pushes, options);
}

std::vector<Sample> Model::run(const Image& image, std::span<const Box> regions,
                               const CallOptions& options) const {
  std::vector<ModelCalls::Push> pushes;
  pushes.reserve(regions.size());
  for (const Box& region : regions) {
    pushes.push_back({image, region});
  }
  return calls_->run(pushes, options);
}

std::string Model::manifest() const {
  return to_json(manifest_of(*loaded_));
}

void Model::save(const std::filesystem::path& path) const {
  save_package(*loaded_->file, manifest_of(*loaded_), path);
}

QuantizeReport Model::quantize(const std::vector<std::filesystem::path>& inputs,
                               const std::filesystem::path& output,
                               const QuantizeOptions& options) const {
  loaded_->recipe().require_task({Task::Detect}, "quantising");
  return quantize_model(loaded_, inputs, output, options);
}

Evaluation Model::evaluate(const std::filesystem::path& images, const std::filesystem::path& labels,
                           const EvaluateOptions& options) const {
  loaded_->recipe().require_task({Task::Detect}, "scoring by boxes");
  return evaluate_model(*loaded_, images, labels, options);
}

Verification Model::verify(const std::vector<std::filesystem::path>& inputs,
                           const VerifyOptions& options) const {
  return verify_model(recognised(loaded_), inputs, options);
}

}  // namespace zerohop
