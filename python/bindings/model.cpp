#include <nanobind/stl/function.h>
#include <nanobind/stl/set.h>

#include "bindings.hpp"
#include "data.hpp"
#include "gil.hpp"

namespace zerohop::python {
namespace {

using namespace nb::literals;
using Path = std::filesystem::path;
using Paths = std::vector<Path>;
using Frame = Lent<Sample>;

constexpr const char* kProgress = "Called as the work goes on. Raising ends it.";
constexpr const char* kBatch = "None leaves it to the device.";

/// Has `Keywords` define a static method.
struct Statically {
  nb::class_<Model>& type;

  template <class... Parts>
  void def(const Parts&... parts) {
    type.def_static(parts...);
  }
};

template <class... Fields>
void add_opening_with(nb::class_<Model>& type, const Fields&... fields) {
  Keywords<ModelOptions, Model*, Path>::define(
      type, "__init__",
      "Reads an ONNX file or a package. hf://owner/repository/file downloads one, the first time.",
      [](Model* place, const Path& path, ModelOptions options) {
        heed_signals(options.on_download);
        new (place) Model(without_gil([&] { return Model(path, options); }));
      },
      std::tuple("path"_a, nb::kw_only()), fields...);
  Statically statically{type};
  Keywords<ModelOptions, const nb::bytes&>::define(
      statically, "from_bytes", "The same from a file's bytes. Pipeline files cannot name it.",
      [](const nb::bytes& data, const ModelOptions& options) {
        const std::string_view bytes(data.c_str(), data.size());
        return without_gil([&] { return Model::from_bytes(bytes, options); });
      },
      std::tuple("data"_a, nb::kw_only()), fields...);
}

void add_opening(nb::class_<Model>& type) {
  add_opening_with(
      type, field("confidence", &ModelOptions::confidence, "Objects must score more than this."),
      field("iou", &ModelOptions::iou,
            "Of two boxes that overlap by more than this, the weaker is dropped."),
      field("classes", &ModelOptions::classes, "Those to keep, by name or number. Empty keeps all.")
          .of_classes(),
      field("size", &ModelOptions::size, "The width and height of the network's input."),
      field("max_objects", &ModelOptions::max_objects, "Also the most keypoints of a frame."),
      field("agnostic_nms", &ModelOptions::agnostic_nms,
            "Boxes suppress those of other classes too."),
      field("labels", &ModelOptions::labels, "A name for each class, in place of the model's own."),
      field("tile", &ModelOptions::tile,
            "Also searches the frame in square tiles of so many pixels, for small objects."),
      field("tile_overlap", &ModelOptions::tile_overlap), field("backend", &ModelOptions::backend),
      field("precision", &ModelOptions::precision),
      field("cache_folder", &ModelOptions::cache_folder,
            "For downloads and tuning. Empty means ~/.cache/zerohop."),
      field("on_download", &ModelOptions::on_download, kProgress));
}

void add_facts(nb::class_<Model>& type) {
  type.def_prop_ro("name", &Model::name, "What it was opened by.");
  type.def_prop_ro("input_specs", &Model::input_specs, nb::rv_policy::copy);
  type.def_prop_ro("output_specs", &Model::output_specs, nb::rv_policy::copy);
  type.def_prop_ro("metadata", &Model::metadata, "What the ONNX file says of itself.");
  type.def_prop_ro(
      "family", [](const Model& model) { return std::string(model.family()); },
      "Such as 'yolov8' or 'detr'.");
  type.def_prop_ro("task", &Model::task);
  type.def_prop_ro("input_size", &Model::input_size);
  type.def_prop_ro("labels", &Model::labels, "Class names, by class ID.");
  type.def("manifest", &Model::manifest,
           "Its preprocessing, decoding and labels, as the JSON that a package holds.");
  type.def(
      "save", [](const Model& model, const Path& path) { without_gil([&] { model.save(path); }); },
      "path"_a, "Writes it as a package, whose name ends in .tar.gz.");
  type.def("__repr__",
           [](nb::handle model) { return nb::str("<zerohop.Model {0.name!r}>").format(model); });
}

void add_nodes(nb::class_<Model>& type) {
  Keywords<PredictOptions, const Model&>::define(
      type, "graph", "The node that gives frames its results. A model stands for this in a graph.",
      [](const Model& model, const PredictOptions& options) { return model.graph(options); },
      std::tuple(nb::kw_only()),
      field("detect_every", &PredictOptions::detect_every,
            "It runs on one frame in so many, and a tracker predicts between."));
  using Stage = SecondStageOptions;
  Keywords<Stage, const Model&>::define(
      type, "second_stage",
      "For a classifier or an embedder: the node that runs it on a crop of each object.",
      [](const Model& model, const Stage& options) { return model.second_stage(options); },
      std::tuple(nb::kw_only()),
      field("of_classes", &Stage::of_classes, "The objects to look at. Empty takes all.")
          .of_classes(),
      field("refresh_seconds", &Stage::refresh_seconds,
            "A tracked object keeps its result for so long."),
      field(
          "reidentify_seconds", &Stage::reidentify_seconds,
          "A new track takes the ID of one that was lost up to so long ago, if it looks like it."),
      field("reidentify_similarity", &Stage::reidentify_similarity,
            "The cosine from which two embeddings look alike."),
      field("batch", &Stage::batch, kBatch));
  type.def("preprocess", &Model::preprocess,
           "The node that makes the network's input of each image.");
  type.def(
      "inference", &Model::inference,
      "The node that replaces the network's inputs, among a sample's tensors, with its outputs.");
  type.def("postprocess", &Model::postprocess, "The node that reads those outputs.");
}

std::vector<Frame> frames_of(std::vector<Sample> samples) {
  std::vector<Frame> frames;
  frames.reserve(samples.size());
  for (Sample& sample : samples) {
    frames.emplace_back(std::move(sample));
  }
  return frames;
}

void add_calls(nb::class_<Model>& type) {
  const auto device =
      field("device", &CallOptions::device, "'auto' follows data that is on a GPU.");
  const auto batch =
      field("batch", &CallOptions::batch, "The most images that go through the network together.");
  Keywords<CallOptions, const Model&, GivenInputs>::define(
      type, "infer",
      "The network's raw outputs for one array, or for arrays by name. They are on the host, and "
      "yours to keep.",
      [](const Model& model, GivenInputs inputs, const CallOptions& options) {
        const Tensors tensors = inputs_from(inputs.source);
        return lent(without_gil([&] { return model.run(tensors, options); }));
      },
      std::tuple("inputs"_a, nb::kw_only()), device);
  Keywords<CallOptions, const Model&, const AnyArray&>::define(
      type, "predict", "What it finds in one image: an RGB array, or an Image.",
      [](const Model& model, const AnyArray& array, const CallOptions& options) {
        const Image image = image_from(array.source);
        return Frame(without_gil([&] { return model.run(image, options); }));
      },
      std::tuple("image"_a, nb::kw_only()), device);
  Keywords<CallOptions, const Model&, const std::vector<AnyArray>&>::define(
      type, "predict_each", "What it finds in each of several images, in order.",
      [](const Model& model, const std::vector<AnyArray>& arrays, const CallOptions& options) {
        std::vector<Image> images(arrays.size());
        std::ranges::transform(arrays, images.begin(),
                               [](const AnyArray& array) { return image_from(array.source); });
        return frames_of(without_gil([&] { return model.run(images, options); }));
      },
      std::tuple("images"_a, nb::kw_only()), device, batch);
  Keywords<CallOptions, const Model&, const AnyArray&, const std::vector<Box>&>::define(
      type, "predict_regions",
      "What it finds in each of some rectangles of one image. Results are in the whole image's "
      "pixels.",
      [](const Model& model, const AnyArray& array, const std::vector<Box>& regions,
         const CallOptions& options) {
        const Image image = image_from(array.source);
        return frames_of(without_gil([&] { return model.run(image, regions, options); }));
      },
      std::tuple("image"_a, "regions"_a, nb::kw_only()), device, batch);
}

void add_measures(nb::class_<Model>& type) {
  using Timing = BenchmarkOptions;
  Keywords<Timing, const Model&>::define(
      type, "benchmark",
      "Times the network alone. It takes a little over twice `seconds`, and any tuning.",
      [](const Model& model, Timing options) {
        heed_signals(options.on_progress);
        return without_gil([&] { return model.benchmark(options); });
      },
      std::tuple(nb::kw_only()), field("device", &Timing::device),
      field("batch", &Timing::batch, kBatch), field("seconds", &Timing::seconds),
      field("layers", &Timing::layers, "Also times each layer."),
      field("shapes", &Timing::shapes,
            "By input, one frame's shape, where the file leaves it open."),
      field("on_progress", &Timing::on_progress, kProgress));
  using Scoring = EvaluateOptions;
  Keywords<Scoring, const Model&, Path, Path>::define(
      type, "evaluate",
      "Scores it on a folder of images, against a folder of YOLO label files or a COCO JSON file.",
      [](const Model& model, const Path& images, const Path& labels, Scoring options) {
        heed_signals(options.on_progress);
        return without_gil([&] { return model.evaluate(images, labels, options); });
      },
      std::tuple("images"_a, "labels"_a, nb::kw_only()), field("device", &Scoring::device),
      field("batch", &Scoring::batch, kBatch), field("decode", &Scoring::decode),
      field("confidence", &Scoring::confidence, "In place of the model's own."),
      field("on_progress", &Scoring::on_progress, kProgress));
  Keywords<VerifyOptions, const Model&, Paths>::define(
      type, "verify",
      "Runs it on videos, images or folders, both on the fast path and in the plainest way.",
      [](const Model& model, const Paths& inputs, VerifyOptions options) {
        heed_signals(options.on_progress);
        return without_gil([&] { return model.verify(inputs, options); });
      },
      std::tuple("inputs"_a, nb::kw_only()), field("device", &VerifyOptions::device),
      field("batch", &VerifyOptions::batch, kBatch), field("decode", &VerifyOptions::decode),
      field("max_frames", &VerifyOptions::max_frames, "Of each input."),
      field("on_progress", &VerifyOptions::on_progress, kProgress));
  Keywords<QuantizeOptions, const Model&, Paths, Path>::define(
      type, "quantize", "Writes an INT8 copy, calibrated on frames of videos, images or folders.",
      [](const Model& model, const Paths& inputs, const Path& output, QuantizeOptions options) {
        heed_signals(options.on_progress);
        return without_gil([&] { return model.quantize(inputs, output, options); });
      },
      std::tuple("inputs"_a, "output"_a, nb::kw_only()),
      field("frames", &QuantizeOptions::frames, "The most to calibrate on, across all inputs."),
      field("searches", &QuantizeOptions::searches,
            "Tries each layer, and leaves in float those that INT8 would spoil."),
      field("on_progress", &QuantizeOptions::on_progress, kProgress));
}

void bind_families(nb::module_& module) {
  bind_record<NetworkInfo>(
      module, "NetworkInfo", "What an ONNX file says of itself.", field("path", &NetworkInfo::path),
      field("inputs", &NetworkInfo::inputs), field("outputs", &NetworkInfo::outputs),
      field("metadata", &NetworkInfo::metadata), field("operators", &NetworkInfo::operators));
  module.def(
      "register_family",
      [](const nb::callable& family) {
        register_family([own = Held(family)](const NetworkInfo& network) {
          const nb::gil_scoped_acquire gil;
          const nb::object manifest = own.get()(NetworkInfo(network));
          return converted(Given<std::optional<std::string>>{manifest}, "a family's manifest");
        });
      },
      "family"_a,
      nb::sig("def register_family(family: collections.abc.Callable[[NetworkInfo], str | None]) -> "
              "None"),
      "Has the function asked about each ONNX file that is opened from now on. It returns a "
      "manifest as JSON for a network of its own, and else None.");
}

}  // namespace

void bind_model(nb::module_& module) {
  bind_record<DownloadProgress>(
      module, "DownloadProgress", "How far one of a model's files has come.",
      field("file", &DownloadProgress::file), field("bytes", &DownloadProgress::bytes),
      field("total_bytes", &DownloadProgress::total_bytes, "0 if the server does not say."));
  nb::class_<Model> type(module, "Model",
                         "An ONNX network, and how to feed it and read it. Any thread may use it.");
  add_opening(type);
  add_facts(type);
  add_nodes(type);
  add_calls(type);
  add_measures(type);
  bind_families(module);
}

}  // namespace zerohop::python
