#include "nodes/model_descriptions.hpp"

#include "runtime/node_types.hpp"

namespace zerohop::nodes {
namespace {

constexpr Words<Backend, 5> kBackends{{{"auto", Backend::Auto},
                                       {"native", Backend::Native},
                                       {"onnxruntime", Backend::OnnxRuntime},
                                       {"openvino", Backend::OpenVino},
                                       {"tensorrt", Backend::TensorRt}}};

constexpr Words<Precision, 4> kPrecisions{{{"auto", Precision::Auto},
                                           {"fp32", Precision::Fp32},
                                           {"bf16", Precision::Bf16},
                                           {"fp16", Precision::Fp16}}};

void list(Fields& fields, ModelDescription& node) {
  ModelOptions& options = node.options;
  if (node.model && node.model->file->is_in_memory()) {
    throw Error("misconfig.unsaveable", "a pipeline file cannot name a model that is in memory",
                "open the model from a file");
  }
  fields.required("model", node.name);
  fields("backend", options.backend, kBackends);
  fields("precision", options.precision, kPrecisions);
  fields("size", options.size);
  fields("confidence", options.confidence);
  fields("iou", options.iou);
  fields("max_objects", options.max_objects);
  fields("agnostic_nms", options.agnostic_nms);
  fields("classes", options.classes);
  fields("cache_folder", options.cache_folder);
  fields("labels", options.labels);
}

void list(Fields& fields, Predict& node) {
  list(fields, static_cast<ModelDescription&>(node));
  fields("tile", node.options.tile);
  fields("tile_overlap", node.options.tile_overlap);
  fields("detect_every", node.predicting.detect_every);
}

void list(Fields& fields, SecondStage& node) {
  list(fields, static_cast<ModelDescription&>(node));
  fields("of_classes", node.staging.of_classes);
  fields("refresh_seconds", node.staging.refresh_seconds);
  fields("reidentify_seconds", node.staging.reidentify_seconds);
  fields("reidentify_similarity", node.staging.reidentify_similarity);
  fields("batch", node.staging.batch);
}

template <class Description>
struct SaveableModel : Saveable<Description> {
  SaveableModel()
      : Saveable<Description>([](Fields& fields, Description& node) { list(fields, node); },
                              [](Description& node) {
                                node.model = std::make_shared<LoadedModel>(node.name, node.options);
                              }) {}
};

const SaveableModel<Preprocess> kPreprocess;
const SaveableModel<Inference> kInference;
const SaveableModel<Postprocess> kPostprocess;
const SaveableModel<Predict> kPredict;
const SaveableModel<SecondStage> kSecondStage;

}  // namespace
}  // namespace zerohop::nodes
