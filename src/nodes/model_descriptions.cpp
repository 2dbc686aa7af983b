#include "nodes/model_descriptions.hpp"

#include "runtime/node_types.hpp"

namespace zerohop::nodes {
namespace {

constexpr Words<Backend, 4> kBackends{{{"auto", Backend::Auto},
                                       {"native", Backend::Native},
                                       {"onnxruntime", Backend::OnnxRuntime},
                                       {"tensorrt", Backend::TensorRt}}};

void list_model(Fields& fields, std::filesystem::path& name, ModelOptions& options) {
  fields.required("model", name);
  fields("backend", options.backend, kBackends);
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
