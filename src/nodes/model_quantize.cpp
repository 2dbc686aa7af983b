#include "nodes/model_quantize.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "core/files.hpp"
#include "core/options.hpp"
#include "model/quantize/agreement.hpp"
#include "model/quantize/quantizer.hpp"
#include "nodes/model_descriptions.hpp"
#include "runtime/path_guard.hpp"
#include "zerohop/nodes.hpp"

namespace zerohop {
namespace {

namespace fs = std::filesystem;
using quantize::Frames;
using quantize::ProgressHandler;
using Step = QuantizeProgress::Step;

constexpr int kMostFrames = 10000;

/// On the CPU whatever the machine has, so that a GPU does not change the file.
Run build_on_cpu(const Graph& graph) {
  return graph.build({.device = Device::cpu(), .batch = 1});
}

void require_output_name(const Recipe& recipe, const fs::path& output) {
  if (has_package_name(output)) {
    return;
  }
  if (output.extension() != ".onnx") {
    throw Error("misconfig.option", fmt::format("{} is no name for a model", quoted(output)),
                "end it in .onnx, or in .tar.gz for a package");
  }
  if (recipe.from_manifest || !recipe.options.labels.empty()) {
    throw Error("misconfig.option",
                fmt::format("{} could not hold the model's {}", quoted(output),
                            recipe.from_manifest ? "manifest" : "new labels"),
                "end it in .tar.gz, for a package");
  }
}

/// Before any work, which may take minutes.
void check_paths(const LoadedModel& model, std::vector<fs::path> inputs, const fs::path& output) {
  if (inputs.empty()) {
    throw Error("misconfig.option", "there is no input to calibrate on",
                "name a video, an image or a folder");
  }
  require_output_name(model.recipe(), output);
  if (!model.file->is_in_memory()) {
    inputs.push_back(model.file->path);
  }
  inputs.insert(inputs.end(), model.file->weight_files.begin(), model.file->weight_files.end());
  PathGuard(inputs).claim(output);
}

/// One input at a time, so that memory does not grow with their number.
void read_frames(Frames& frames, const std::shared_ptr<const LoadedModel>& model,
                 const std::vector<fs::path>& inputs, const ProgressHandler& on_progress) {
  Run preprocess =
      build_on_cpu(Graph().add(nodes::Input()).add(nodes::Preprocess(model)).add(nodes::Output()));
  const std::string name = model->image_input().name;
  double inputs_done = 0;
  for (const fs::path& input : inputs) {
    frames.start_input();
    std::int64_t count = 0;
    for (const Sample& sample :
         build_on_cpu(Graph()
                          .add(nodes::VideoInput(input))
                          .add(nodes::Output{.images = nodes::Delivery::Loan}))) {
      if (frames.wants(count++)) {
        preprocess.push(sample.image());
        frames.add(preprocess.pull().sample.tensor(name));
      }
      // The expected count is the container's word, and can be short or missing.
      const std::int64_t expected = sample.stream_info().expected_frames;
      const double part = expected > 0 ? std::min(1.0, 1.0 * count / expected) : 0;
      on_progress({Step::Reading, (inputs_done + part) / std::ssize(inputs)});
    }
    if (count == 0) {
      throw Error("io.empty", quoted(input) + " holds no frame", "calibrate on other inputs");
    }
    ++inputs_done;
  }
  frames.finish();
}

/// Finds the objects in preprocessed frames, with the model's options and another network.
class Finder {
 public:
  Finder(const LoadedModel& model, const std::shared_ptr<const OnnxFile>& network)
      : Finder(with_network(model.as_reference(), network)) {}

  Sample find(const Frames& frames, int frame) {
    const Tensor pixels = Tensor::allocate(input_.type, input_.shape);
    frames.read(frame, pixels, 0);
    run_.push(Tensors{{input_.name, pixels}});
    return run_.pull().sample;
  }

 private:
  explicit Finder(const std::shared_ptr<const LoadedModel>& model)
      : input_(model->image_input()),
        run_(build_on_cpu(Graph()
                              .add(nodes::Input{.tensors = {input_}})
                              .add(nodes::Inference(model))
                              .add(nodes::Postprocess(model))
                              .add(nodes::Output()))) {}

  static std::shared_ptr<const LoadedModel> with_network(
      LoadedModel model, const std::shared_ptr<const OnnxFile>& network) {
    Recipe recipe = model.recipe();
    recipe.file = model.file = network;
    model.recognised = std::move(recipe);
    return std::make_shared<const LoadedModel>(std::move(model));
  }

  TensorSpec input_;
  Run run_;
};

void compare(quantize::Quantized& result, const LoadedModel& model, const Frames& frames,
             const ProgressHandler& on_progress) {
  Finder original(model, model.file);
  Finder quantized(model, result.network);
  for (int frame = 0; frame < frames.size(); ++frame) {
    quantize::add_agreement(result.report, original.find(frames, frame).objects(),
                            quantized.find(frames, frame).objects());
    on_progress({Step::Comparing, (frame + 1.0) / frames.size()});
  }
}

}  // namespace

QuantizeReport quantize_model(const std::shared_ptr<const LoadedModel>& model,
                              const std::vector<fs::path>& inputs, const fs::path& output,
                              const QuantizeOptions& options) {
  require_within("the number of frames", options.frames, 1, kMostFrames);
  check_paths(*model, inputs, output);
  quantize::require_quantizable(*model->file);
  const ProgressHandler on_progress =
      options.on_progress ? options.on_progress : [](const QuantizeProgress&) {};

  std::vector<fs::path> chosen;
  for (const int index : quantize::spread(static_cast<int>(inputs.size()), options.frames)) {
    chosen.push_back(inputs[index]);
  }
  Frames frames(model->image_input().shape, options.frames);
  read_frames(frames, model, chosen, on_progress);

  const Recipe& recipe = model->recipe();
  quantize::Quantized result = quantize::quantized(recipe, frames, options.searches, on_progress);
  compare(result, *model, frames, on_progress);
  if (has_package_name(output)) {
    save_package(*result.network, {recipe.input, recipe.layout}, output);
  } else {
    write_file_atomically(output, result.network->self_contained());
  }
  return result.report;
}

}  // namespace zerohop
