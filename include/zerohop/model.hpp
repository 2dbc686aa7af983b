#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "zerohop/accuracy.hpp"
#include "zerohop/backend.hpp"
#include "zerohop/benchmark.hpp"
#include "zerohop/family.hpp"
#include "zerohop/graph.hpp"
#include "zerohop/quantize.hpp"
#include "zerohop/tensor.hpp"

namespace zerohop {

/// How far the download of one of a model's files has come.
struct DownloadProgress {
  /// Its path in the repository.
  std::string file;
  std::int64_t bytes = 0;
  /// 0 if the server does not say.
  std::int64_t total_bytes = 0;
};

struct ModelOptions {
  Backend backend = Backend::Auto;
  Precision precision = Precision::Auto;
  /// The network's input size. A file that fixes another must be of a convolutional family.
  std::optional<Size> size;
  /// Objects must score more than this.
  float confidence = 0.25F;
  /// Of two boxes that overlap by more than this, the weaker is dropped.
  float iou = 0.7F;
  /// Also the most keypoints of a frame.
  int max_objects = 300;
  /// Boxes suppress those of other classes too.
  bool agnostic_nms = false;
  /// The classes to keep, by name or number. Empty keeps all.
  std::vector<std::string> classes;
  /// Where downloads and tuning are kept. Empty means $XDG_CACHE_HOME/zerohop or ~/.cache/zerohop.
  std::filesystem::path cache_folder;
  /// A name for each class, in place of the model's own. Empty keeps those.
  Labels labels;
  /// Called as an `hf://` model arrives, on the thread that opens it. Throwing ends the download.
  std::function<void(const DownloadProgress&)> on_download;
  /// A detector also searches the frame in square tiles of so many pixels, for small objects.
  std::optional<int> tile;
  /// The least share of its side that a tile has in common with the next.
  float tile_overlap = 0.2F;
};

/// For Model::graph.
struct PredictOptions {
  /// The network runs on one in so many of a stream's frames. The others get no results, until a
  /// tracker predicts its objects into them.
  int detect_every = 1;
};

/// For Model::second_stage.
struct SecondStageOptions {
  /// The objects to look at, by their classes' names or numbers. Empty takes all.
  std::vector<std::string> of_classes;
  /// A tracked object keeps its result for so long. 0 looks at it in every frame.
  double refresh_seconds = 1;
  /// With an embedder: a new track takes the ID of one that was lost up to so long ago, if it looks
  /// like it. 0 leaves the IDs alone.
  double reidentify_seconds = 30;
  /// The cosine of two embeddings from which they look alike.
  float reidentify_similarity = 0.8F;
  /// The most crops that go through the network together. When unset, the device decides.
  std::optional<int> batch;
};

/// For Model::run.
struct CallOptions {
  Device device;
  /// The most images that go through the network together. On a GPU each size is tuned once, and a
  /// batch costs the same full or not.
  int batch = 1;
};

struct LoadedModel;
class ModelCalls;

/// An ONNX network, and how to feed it and read it. Copies share the loaded file, and what `run`
/// keeps. Any thread may use it.
class Model {
 public:
  /// Reads any ONNX file, or a package. `hf://owner/repository[@revision][/file]` downloads one
  /// from Hugging Face, the first time.
  explicit Model(const std::filesystem::path& path, const ModelOptions& options = {});
  /// The same from a file's bytes, which it copies. Pipeline files cannot name such a model.
  static Model from_bytes(std::string_view bytes, const ModelOptions& options = {});

  /// The path or `hf://` name that it was opened by, as that was written.
  const std::filesystem::path& name() const;
  const std::vector<TensorSpec>& input_specs() const;
  const std::vector<TensorSpec>& output_specs() const;
  /// What the ONNX file says of itself.
  const std::map<std::string, std::string>& metadata() const;

  /// A node that replaces the network's inputs, among a sample's tensors, with its outputs. They go
  /// by name, but a network of one input takes a sample's only tensor whatever its name.
  Graph inference() const;
  /// The outputs, in host memory and yours to keep. The first call with some options starts a run
  /// of `inference`, which later calls take turns to use. One that throws does them no harm.
  Tensors run(const Tensors& inputs, const CallOptions& options = {}) const;
  Tensors run(const Tensor& input, const CallOptions& options = {}) const;
  /// Times the network alone. It takes a little over twice `options.seconds`, and any tuning.
  Benchmark benchmark(const BenchmarkOptions& options = {}) const;

  // The rest throw model.unknown_layout for a network of no known family that has no manifest.

  /// Such as "yolov8", "yolox" or "detr".
  std::string_view family() const;
  Task task() const;
  Size input_size() const;
  const Labels& labels() const;
  /// The node that gives samples that have an image its results, in place of any that they had.
  Graph graph(const PredictOptions& options = {}) const;
  /// For a classifier or an embedder: the node that runs it on a crop of each of a sample's
  /// objects, and adds the result to that object's details.
  Graph second_stage(const SecondStageOptions& options = {}) const;
  /// These two, around `inference`, do what `graph` does, and neighbours among them run as one
  /// node. Nodes between them may change the tensors, but not the image's size or its region.
  Graph preprocess() const;
  Graph postprocess() const;
  /// What `graph` makes of each image, or of each region of one, in order. Results are in the
  /// pixels of the whole image.
  Sample run(const Image& image, const CallOptions& options = {}) const;
  std::vector<Sample> run(std::span<const Image> images, const CallOptions& options = {}) const;
  std::vector<Sample> run(const Image& image, std::span<const Box> regions,
                          const CallOptions& options = {}) const;
  /// Its preprocessing, decoding and labels, as the JSON that a package holds.
  std::string manifest() const;
  /// Writes it as a package, whose name ends in .tar.gz. Of the options, `size` and `labels` go in.
  void save(const std::filesystem::path& path) const;
  /// Writes an INT8 copy, as an ONNX file or a package, calibrated on frames from these videos,
  /// images and folders of images. It works on the CPU, and leaves this model as it is.
  QuantizeReport quantize(const std::vector<std::filesystem::path>& inputs,
                          const std::filesystem::path& output,
                          const QuantizeOptions& options = {}) const;
  /// Scores it on a folder of images. `labels` is a folder of YOLO label files, or a COCO JSON
  /// file.
  Evaluation evaluate(const std::filesystem::path& images, const std::filesystem::path& labels,
                      const EvaluateOptions& options = {}) const;
  /// Runs it on these videos, images and folders, both as `options` say and in the plainest way.
  Verification verify(const std::vector<std::filesystem::path>& inputs,
                      const VerifyOptions& options = {}) const;

 private:
  friend class Runtime;

  explicit Model(std::shared_ptr<const LoadedModel> loaded);

  std::shared_ptr<const LoadedModel> loaded_;
  std::shared_ptr<ModelCalls> calls_;
};

}  // namespace zerohop
