#include "model/families/training_config.hpp"
#include "model/families/ultralytics.hpp"

// A class for each pixel: logits of [batch, classes, height, width], or their ArgMax.

namespace zerohop {
namespace {

constexpr Size kUsualSize{512, 512};

/// A picture or a depth map has the shape of logits too, so those need a name that says so.
const TensorSpec* classes_in(const Evidence& evidence, bool is_vouched_for) {
  for (const char* const name : {"out", "logits"}) {
    if (const TensorSpec* const output = evidence.output(name);
        output != nullptr && is_floats(*output, 4) && !is_vector(*output)) {
      return output;
    }
  }
  if (evidence.outputs.size() != 1) {
    return nullptr;
  }
  const TensorSpec& output = evidence.outputs[0];
  const bool fits = is_map_of_integers(output) ? is_vouched_for || evidence.uses("ArgMax")
                                               : is_vouched_for && is_floats(output, 4);
  return fits ? &output : nullptr;
}

/// Pascal VOC's, which torchvision's models have.
Labels voc_labels() {
  return {"background", "aeroplane", "bicycle",     "bird",  "boat",        "bottle", "bus",
          "car",        "cat",       "chair",       "cow",   "diningtable", "dog",    "horse",
          "motorbike",  "person",    "pottedplant", "sheep", "sofa",        "train",  "tvmonitor"};
}

}  // namespace

std::optional<Layout> recognise_semantic(const Evidence& evidence) {
  const std::string_view task = evidence.metadata("task");
  const TensorSpec* const output = classes_in(evidence, task == "semantic");
  if (output == nullptr || !(task.empty() || task == "semantic")) {
    return std::nullopt;
  }
  const bool is_map = is_map_of_integers(*output);
  const std::int64_t classes = is_map ? Shape::kDynamic : output->shape[1];
  Layout layout = yolo_layout("yolo-semantic", evidence);
  RegionLayout head{output->name};
  if (task.empty()) {
    const TrainingConfig config(evidence);
    layout = {.family = "semantic",
              .format = {.fit = Fit::Stretch, .filter = Filter::Antialiased},
              .normalisation = kImageNet,
              .usual_size = kUsualSize};
    layout.is_input_assumed = !config.apply_to(layout);
    head.has_any_classes = is_map && !config.has_labels();
    const bool is_voc = !config.has_labels() && classes == std::ssize(voc_labels());
    layout.labels = is_voc
                        ? voc_labels()
                        : config.labels(head.has_any_classes ? RegionHead::kMostClasses : classes);
  } else {
    layout.labels = evidence.labels(classes);
  }
  if (layout.labels.size() == 1) {
    layout.class_ids = {-1, 0};
  }
  layout.head = head;
  const bool fits = !layout.labels.empty() && layout.head_classes() <= RegionHead::kMostClasses;
  return fits ? std::optional(layout) : std::nullopt;
}

}  // namespace zerohop
