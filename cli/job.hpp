#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "server/options.hpp"
#include "server/rtsp_server.hpp"
#include "zerohop/zerohop.hpp"

namespace zerohop::cli {

/// What the commands have in common: a graph to run, and what to say about it.
struct Job {
  enum class Action { Run, PrintPlan, PrintPlanAsJson, PrintDot, PrintMermaid };

  Action action = Action::Run;
  Graph graph;
  /// As the user wrote them.
  std::vector<std::string> outputs;
  /// Each is empty when there is none: the file that the graph came from, and two to write.
  std::filesystem::path pipeline;
  std::filesystem::path saved_pipeline;
  std::filesystem::path report;
  /// The files that the classes' names come from.
  std::vector<std::filesystem::path> label_files;
  /// What runs beside the graph.
  std::optional<server::Options> page;
  std::optional<server::RtspOptions> rtsp;
  bool opens_browser = false;
  bool may_have_cameras = false;
  /// It is `zerohop serve`, which runs until it is told to stop.
  bool is_service = false;
};

/// The run's options that the command line gives. They override a pipeline file's.
struct OptionArguments {
  std::optional<Devices> device;
  std::optional<MemoryMode> memory;
  std::optional<int> batch;
  std::optional<std::filesystem::path> trace;

  void apply_to(Graph& graph) const;
};

enum class Sending { All, Events, Results };

/// What is counted, hidden, published and served.
struct WatchArguments {
  std::vector<std::string> lines;
  std::vector<std::string> zones;
  Anchor anchor = Anchor::Bottom;
  std::optional<std::string> events_file;
  std::optional<std::string> clips_folder;
  nodes::WriteClips clips;
  std::vector<std::string> blurred;

  bool serves_rtsp = false;
  std::optional<server::Endpoint> rtsp_listen;
  bool passes_video_through = false;
  std::optional<std::int64_t> bit_rate;
  std::filesystem::path sdp = nodes::PublishVideo().sdp;
  bool has_mosaic = false;
  Size mosaic_size = nodes::Mosaic().size;
  Sending sending = Sending::All;

  bool shows = false;
  std::optional<server::Endpoint> listen;
  server::Options server;
};

struct DescribeArguments {
  std::optional<std::string> prompt;
  std::string model;
  LanguageModelOptions options;
  std::optional<Described> of;
  std::vector<std::string> classes;
};

struct RunArguments {
  std::vector<std::filesystem::path> inputs;
  std::filesystem::path model;
  ModelOptions model_options;
  std::optional<std::filesystem::path> labels;
  bool passthrough = false;
  DecodeMode decode = DecodeMode::Auto;
  std::optional<int> decoders;
  std::optional<std::int64_t> max_frames;
  std::optional<double> max_fps;
  bool track = false;
  bool moving_camera = false;
  PredictOptions predicting;
  /// The second stages' models and, for each in turn, a file of labels.
  std::vector<std::filesystem::path> second_models;
  std::vector<std::filesystem::path> second_labels;
  SecondStageOptions staging;
  std::optional<std::string> labels_folder;
  bool labels_have_scores = false;
  std::optional<std::string> crops_folder;
  LiveOptions live;
  WatchArguments watch;
  DescribeArguments describing;
};

bool is_pipeline(const std::filesystem::path& input);

/// Each adds its command's nodes to `job.graph`.
void add_run_nodes(Job& job, const RunArguments& arguments);
void add_track_nodes(Job& job, const nodes::DetectionInput& input);
void load_pipeline(Job& job, const std::filesystem::path& path);

/// An error that exits with status 2.
Error usage_error(const std::string& cause, const std::string& remedy);

}  // namespace zerohop::cli
