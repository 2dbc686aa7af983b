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

void list_model(Fields& fields, std::filesystem::path& name, ModelOptions& options) {
  fields.required("model", name);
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

template <class Description>
struct SaveableModel : Saveable<Description> {
  SaveableModel()
      : Saveable<Description>(
            [](Fields& fields, Description& node) { list_model(fields, node.name, node.options); },
            [](Description& node) {
              node.model = std::make_shared<LoadedModel>(node.name, node.options);
            }) {}
};

const SaveableModel<Preprocess> kPreprocess;
const SaveableModel<Inference> kInference;
const SaveableModel<Postprocess> kPostprocess;
const SaveableModel<Detect> kDetect;

}  // namespace
}  // namespace zerohop::nodes
