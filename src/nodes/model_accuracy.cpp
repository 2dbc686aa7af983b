#include "nodes/model_accuracy.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include <fmt/format.h>

#include "accuracy/average_precision.hpp"
#include "accuracy/comparison.hpp"
#include "core/files.hpp"
#include "media/stills/image_files.hpp"
#include "nodes/model_descriptions.hpp"
#include "zerohop/nodes.hpp"

namespace zerohop {
namespace {

namespace fs = std::filesystem;

struct Detection {
  nodes::VideoInput input;
  std::shared_ptr<const LoadedModel> model;
  RunOptions options;

  Stats for_each_frame(const std::function<void(const Stats&)>& on_progress,
                       const std::function<void(const Sample&)>& take) const {
    Run run = Graph().add(input).add(nodes::Predict(model)).add(nodes::Output()).build(options);
    for (const Sample& sample : run) {
      take(sample);
      if (on_progress) {
        on_progress(run.stats());
      }
    }
    run.wait();
    return run.stats();
  }
};

/// A class that the model was told to drop is no miss of the model's.
void keep_wanted_classes(accuracy::Truth& truth, const Recipe& recipe, const fs::path& labels) {
  bool has_objects = false;
  for (auto& [path, image] : truth.images) {
    std::erase_if(image.objects, [&](const accuracy::TrueObject& object) {
      return std::ranges::count(recipe.class_ids, object.class_id) == 0;
    });
    has_objects |= !std::ranges::all_of(image.objects, &accuracy::TrueObject::is_crowd);
  }
  if (!has_objects) {
    throw Error("io.empty",
                fmt::format("{} gives the images no object of the model's classes", quoted(labels)),
                "use labels that have some, since precision has no value without");
  }
}

}  // namespace

Evaluation evaluate_model(const LoadedModel& model, const fs::path& images, const fs::path& labels,
                          const EvaluateOptions& options) {
  Detection detection{
      nodes::VideoInput(images),
      std::make_shared<const LoadedModel>(model.with_confidence(options.confidence)),
      {.device = options.device, .batch = options.batch}};
  detection.input.decode = options.decode;

  const Labels& classes = model.recipe().layout.labels;
  accuracy::Truth truth = accuracy::Truth::read(labels, list_images(images), classes);
  keep_wanted_classes(truth, model.recipe(), labels);

  accuracy::AveragePrecision precision;
  Stats run = detection.for_each_frame(options.on_progress, [&](const Sample& sample) {
    if (const auto found = truth.images.find(sample.source()); found != truth.images.end()) {
      const accuracy::LabelledImage& image = found->second;
      precision.add(image.in_pixels(sample.size(), sample.source()), sample.objects(), image.rank);
    }
  });
  Evaluation evaluation = precision.result(classes);
  evaluation.warnings = std::move(truth.warnings);
  evaluation.run = std::move(run);
  return evaluation;
}

Verification verify_model(const std::shared_ptr<const LoadedModel>& model,
                          const std::vector<fs::path>& inputs, const VerifyOptions& options) {
  Detection fast{
      nodes::VideoInput(inputs), model, {.device = options.device, .batch = options.batch}};
  fast.input.max_frames = options.max_frames;
  fast.input.decode = options.decode;

  Detection reference{fast.input,
                      std::make_shared<const LoadedModel>(model->as_reference()),
                      {.device = Device::cpu()}};
  reference.input.decode = DecodeMode::Software;
  reference.input.decoders = 1;

  // By stream and frame, since two decoders need not give the same number of frames.
  std::map<std::pair<int, std::int64_t>, Sample> unpaired;
  Stats fast_run = fast.for_each_frame(options.on_progress, [&](const Sample& sample) {
    unpaired[{sample.stream(), sample.frame()}] = sample;
  });
  accuracy::Comparison comparison(model->options.confidence);
  Stats reference_run = reference.for_each_frame(options.on_progress, [&](const Sample& sample) {
    const auto partner = unpaired.extract({sample.stream(), sample.frame()});
    comparison.add(partner ? &partner.mapped() : nullptr, &sample);
  });
  for (const auto& [place, sample] : unpaired) {
    comparison.add(&sample, nullptr);
  }

  Verification verification = comparison.result();
  verification.fast.run = std::move(fast_run);
  verification.reference.run = std::move(reference_run);
  return verification;
}

}  // namespace zerohop
