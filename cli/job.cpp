#include "job.hpp"

#include <algorithm>
#include <cctype>

#include <fmt/format.h>

#include "labels_file.hpp"

namespace zerohop::cli {
namespace {

namespace fs = std::filesystem;

/// The writers that the outputs ask for. Pictures go first, while the objects are on the device.
struct Writers {
  Graph pictures;
  Graph text;
  bool has_pictures = false;
};

std::string extension_of(const fs::path& path) {
  std::string extension = path.extension();
  std::ranges::transform(extension, extension.begin(),
                         [](unsigned char letter) { return std::tolower(letter); });
  return extension;
}

void add_writer(Writers& writers, const std::string& output) {
  const std::string extension = extension_of(output);
  std::error_code ignored;
  if (output == "-" || extension == ".jsonl") {
    writers.text.add(nodes::WriteResults{output, nodes::ResultFormat::JsonLines});
  } else if (extension == ".csv") {
    writers.text.add(nodes::WriteResults{output, nodes::ResultFormat::Csv});
  } else if (extension == ".json") {
    writers.text.add(nodes::WriteResults{output, nodes::ResultFormat::Coco});
  } else if (extension == ".txt") {
    writers.text.add(nodes::WriteResults{output, nodes::ResultFormat::MotChallenge});
  } else if (extension == ".mp4") {
    writers.pictures.add(nodes::WriteVideo{output});
    writers.has_pictures = true;
  } else if (output.ends_with('/') || fs::is_directory(output, ignored)) {
    writers.pictures.add(nodes::WriteImages{output});
    writers.has_pictures = true;
  } else {
    throw usage_error(fmt::format("cannot tell what to write to '{}'", output),
                      "end it in .jsonl, .csv, .json, .txt or .mp4, or in / for a folder of "
                      "JPEGs; - is standard output");
  }
}

nodes::Track tracker_for(float confidence) {
  nodes::Track track;
  track.options.weakest_score = std::clamp(confidence, 0.0F, track.options.weakest_score);
  return track;
}

fs::path add_folder(Job& job, const std::string& folder) {
  if (folder.empty()) {
    throw usage_error("a folder's name is empty", "name one, or give . for the current one");
  }
  return job.outputs.emplace_back(folder);
}

void require_objects_where_needed(const Model& model, const RunArguments& arguments) {
  const bool finds_objects = model.task() == Task::Detect || model.task() == Task::Semantic;
  for (const auto& [is_given, option] : {std::pair{arguments.track, "--track"},
                                         {!arguments.second_models.empty(), "--then"},
                                         {arguments.crops_folder.has_value(), "--save-crops"},
                                         {arguments.labels_folder.has_value(), "--save-labels"}}) {
    if (is_given && !finds_objects) {
      throw usage_error(fmt::format("{} needs objects, and '{}' ({}) finds none", option,
                                    model.name().string(), model.family()),
                        "give a detector as --model; a classifier or an embedder can follow it "
                        "with --then");
    }
  }
  if (arguments.predicting.detect_every > 1 && finds_objects && !arguments.track) {
    throw usage_error("--detect-every leaves frames with no objects unless they are tracked",
                      "add --track, or drop those frames with --max-fps");
  }
}

void add_second_stages(Job& job, const RunArguments& arguments) {
  if (arguments.second_labels.size() > arguments.second_models.size()) {
    throw usage_error("there are more --then-labels than --then", "give one for each, in order");
  }
  const ModelOptions& shared = arguments.model_options;
  for (std::size_t index = 0; index < arguments.second_models.size(); ++index) {
    ModelOptions options{.backend = shared.backend,
                         .precision = shared.precision,
                         .cache_folder = shared.cache_folder,
                         .on_download = shared.on_download};
    if (index < arguments.second_labels.size()) {
      options.labels = read_labels(job.label_files.emplace_back(arguments.second_labels[index]));
    }
    job.graph.add(Model(arguments.second_models[index], options).second_stage(arguments.staging));
  }
}

void add_model_nodes(Job& job, const RunArguments& arguments) {
  if (arguments.model.empty()) {
    throw usage_error("no model is given", "add --model FILE.onnx, or --backend passthrough");
  }
  ModelOptions options = arguments.model_options;
  if (arguments.labels) {
    options.labels = read_labels(job.label_files.emplace_back(*arguments.labels));
  }
  const Model model(arguments.model, options);
  require_objects_where_needed(model, arguments);
  job.graph.add(model.graph(arguments.predicting));
  if (arguments.track) {
    job.graph.add(tracker_for(options.confidence));
  }
  add_second_stages(job, arguments);
  if (arguments.crops_folder) {
    job.graph.add(nodes::WriteCrops{add_folder(job, *arguments.crops_folder)});
  }
}

}  // namespace

void OptionArguments::apply_to(Graph& graph) const {
  RunOptions options = graph.options();
  options.device = device.value_or(options.device);
  options.memory = memory.value_or(options.memory);
  options.batch = batch ? batch : options.batch;
  options.trace = trace.value_or(options.trace);
  graph.set_options(options);
}

bool is_pipeline(const fs::path& input) {
  return extension_of(input) == ".json";
}

void add_run_nodes(Job& job, const RunArguments& arguments) {
  if (std::ranges::count(job.outputs, "-") > 1) {
    throw usage_error("standard output is named twice", "give -o - once");
  }
  Writers writers;
  for (const std::string& output : job.outputs) {
    add_writer(writers, output);
  }

  nodes::VideoInput input(arguments.inputs);
  input.decode = arguments.decode;
  input.decoders = arguments.decoders;
  input.max_frames = arguments.max_frames;
  job.graph.add(input);
  if (arguments.max_fps) {
    job.graph.add(nodes::VideoRate{*arguments.max_fps});
  }

  if (!arguments.passthrough) {
    add_model_nodes(job, arguments);
    if (writers.has_pictures) {
      job.graph.add(nodes::Draw());
    }
  } else if (arguments.crops_folder) {
    throw usage_error("--backend passthrough finds no object to crop", "leave out --save-crops");
  }
  if (arguments.labels_folder) {
    writers.text.add(nodes::WriteLabels{add_folder(job, *arguments.labels_folder),
                                        arguments.labels_have_scores});
  }
  job.graph.add(writers.pictures).add(writers.text);
}

void add_track_nodes(Job& job, const nodes::DetectionInput& input) {
  job.graph.add(input).add(tracker_for(input.confidence));
  for (const std::string& output : job.outputs) {
    const std::string extension = extension_of(output);
    if (extension == ".jsonl" || extension == ".json" || extension == ".csv" ||
        extension == ".mp4") {
      throw usage_error(fmt::format("zerohop track writes MOTChallenge text, not {}", extension),
                        "end the output's name in .txt");
    }
    job.graph.add(nodes::WriteResults{output, nodes::ResultFormat::MotChallenge});
  }
}

void load_pipeline(Job& job, const fs::path& path) {
  job.pipeline = path;
  job.graph = Graph::load(path);
  for (const NodeInfo& node : job.graph.nodes()) {
    if (node.type == nodes::Input::kType && job.action == Job::Action::Run) {
      throw Error("misconfig.graph",
                  fmt::format("'{}' waits for frames that a program pushes", node.name),
                  "load this pipeline from your program, or give it a video_input node")
          .with_node(node.name);
    }
  }
}

Error usage_error(const std::string& cause, const std::string& remedy) {
  return {"misconfig.usage", cause, remedy};
}

}  // namespace zerohop::cli
