#include "job.hpp"

#include <algorithm>
#include <cstdlib>

#include <fmt/format.h>

#include "labels_file.hpp"
#include "region_text.hpp"
#include "writers.hpp"

namespace zerohop::cli {
namespace {

namespace fs = std::filesystem;

/// A camera's frame cannot wait long for others to fill its batch.
constexpr std::chrono::milliseconds kLiveBatchTimeout(5);

nodes::Track tracker_for(float confidence) {
  nodes::Track track;
  track.options.weakest_score = std::clamp(confidence, 0.0F, track.options.weakest_score);
  return track;
}

std::string last_node(const Graph& graph) {
  return graph.nodes().back().name;
}

bool has_regions(const WatchArguments& watch) {
  return !watch.lines.empty() || !watch.zones.empty();
}

bool finds_objects(const Model& model) {
  return model.task() == Task::Detect || model.task() == Task::Semantic;
}

void require_objects_where_needed(const Model& model, const RunArguments& arguments) {
  for (const auto& [is_given, option] : {std::pair{arguments.track, "--track"},
                                         {arguments.describing.prompt.has_value(), "--describe"},
                                         {!arguments.second_models.empty(), "--then"},
                                         {has_regions(arguments.watch), "a line or a zone"},
                                         {!arguments.watch.blurred.empty(), "--blur"},
                                         {arguments.crops_folder.has_value(), "--save-crops"},
                                         {arguments.labels_folder.has_value(), "--save-labels"}}) {
    if (is_given && !finds_objects(model)) {
      throw usage_error(fmt::format("{} needs objects, and '{}' ({}) finds none", option,
                                    model.name().string(), model.family()),
                        "give a detector as --model; a classifier or an embedder can follow it "
                        "with --then");
    }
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

void add_counting(Job& job, const server::KeptClasses& classes, const WatchArguments& watch) {
  const Regions regions = parse_regions(watch.lines, watch.zones, watch.anchor);
  classes.require(regions);
  job.graph.add(nodes::Count{regions});
  if (job.page) {
    job.page->counts = true;
    job.page->fixed_regions = regions;
  }
  if (watch.clips_folder) {
    nodes::WriteClips clips = watch.clips;
    clips.folder = add_folder(job, *watch.clips_folder);
    job.graph.add(clips);
  }
}

void add_describing(Job& job, const RunArguments& arguments) {
  DescribeArguments given = arguments.describing;
  const Described of =
      given.of.value_or(has_regions(arguments.watch) ? Described::Events : Described::Tracks);
  if (of == Described::Events && !has_regions(arguments.watch) && !job.page) {
    throw usage_error("there are no events to describe without a line or a zone",
                      "add --line or --zone");
  }
  given.options.cache_folder = arguments.model_options.cache_folder;
  given.options.on_download = arguments.model_options.on_download;
  job.graph.add(
      LanguageModel(given.model, given.options)
          .describe({.prompt = given.prompt.value_or(""), .of = of, .classes = given.classes}));
}

// A tracker reports an object only after a few frames, and goes on where the detector has missed
// it. So what either of them finds is hidden.
void add_blur(Graph& graph, const std::string& detector, bool tracks, const nodes::Blur& blur) {
  if (tracks) {
    const std::string tracked = last_node(graph);
    graph.insert("blur_detections", blur).connect(detector, "blur_detections");
    graph.insert("join", nodes::Join()).connect(tracked, "join").connect("blur_detections", "join");
  }
  graph.add(blur);
}

void add_model_nodes(Job& job, const RunArguments& arguments) {
  const WatchArguments& watch = arguments.watch;
  if (arguments.model.empty()) {
    throw usage_error("no model is given", "add --model FILE.onnx, or --backend passthrough");
  }
  ModelOptions options = arguments.model_options;
  if (arguments.labels) {
    options.labels = read_labels(job.label_files.emplace_back(*arguments.labels));
  }
  const Model model(arguments.model, options);
  require_objects_where_needed(model, arguments);
  const server::KeptClasses classes{model.labels(), options.classes};
  classes.require(arguments.staging.of_classes);
  classes.require(watch.blurred);
  classes.require(arguments.describing.classes);
  const bool tracks = arguments.track || has_regions(watch) || arguments.describing.prompt ||
                      (job.is_service && finds_objects(model));
  if (arguments.moving_camera && !tracks) {
    throw usage_error("--moving-camera helps only the tracker", "add --track");
  }
  if (arguments.predicting.detect_every > 1 && finds_objects(model) && !tracks) {
    throw usage_error("--detect-every leaves frames with no objects unless they are tracked",
                      "add --track, or drop those frames with --max-fps");
  }
  if (job.page) {
    job.page->model = model.name().filename();
    job.page->classes = classes;
    job.page->has_objects = true;
  }

  if (arguments.moving_camera) {
    job.graph.add(nodes::TrackPoints()).add(nodes::CameraMotion());
  }
  const std::string detector = last_node(job.graph.add(model.graph(arguments.predicting)));
  if (tracks) {
    job.graph.add(tracker_for(options.confidence));
  }
  add_second_stages(job, arguments);
  if (arguments.crops_folder) {
    job.graph.add(nodes::WriteCrops{add_folder(job, *arguments.crops_folder)});
  }
  if (has_regions(watch) || (job.page && tracks)) {
    add_counting(job, classes, watch);
  }
  if (!watch.blurred.empty()) {
    add_blur(job.graph, detector, tracks, {watch.blurred});
  }
  // Last, so that what is hidden stays hidden from a server too.
  if (arguments.describing.prompt) {
    add_describing(job, arguments);
  }
}

void set_up_servers(Job& job, const WatchArguments& watch) {
  server::Options options = watch.server;
  if (const char* const token = std::getenv("ZEROHOP_TOKEN"); token && options.token.empty()) {
    options.token = token;
  }
  options.listen = watch.listen.value_or(job.is_service ? options.listen : server::Endpoint());
  options.takes_streams = job.is_service;
  if (job.is_service || watch.shows) {
    require_token(options.token, options.listen);
    job.page = options;
    job.opens_browser = watch.shows;
  }
  if (watch.serves_rtsp) {
    server::RtspOptions& rtsp = job.rtsp.emplace();
    rtsp.listen =
        watch.rtsp_listen.value_or(server::Endpoint{options.listen.host, rtsp.listen.port});
    rtsp.token = options.token;
    require_token(rtsp.token, rtsp.listen);
    if (rtsp.listen.port == 0) {
      throw usage_error("--rtsp-listen needs a port other than 0", "choose one, such as 8554");
    }
  }
}

/// Refuses an option that nothing would heed.
void require_effect(const Job& job, const RunArguments& arguments, const Writers& writers) {
  const WatchArguments& watch = arguments.watch;
  if (arguments.passthrough && arguments.crops_folder) {
    throw usage_error("--backend passthrough finds no object to crop", "leave out --save-crops");
  }
  if (arguments.passthrough && (has_regions(watch) || !watch.blurred.empty())) {
    throw usage_error("--backend passthrough finds no object to count or hide", "give a --model");
  }
  if (arguments.passthrough && (arguments.describing.prompt || arguments.moving_camera)) {
    throw usage_error("--backend passthrough finds no object to track or describe",
                      "give a --model");
  }
  const bool may_count = has_regions(watch) || (job.page && (job.is_service || arguments.track));
  const bool reports_events = watch.events_file || watch.sending == Sending::Events;
  if (!may_count && (watch.clips_folder || (reports_events && !arguments.describing.prompt))) {
    throw usage_error("there are no events without a line or a zone", "add --line or --zone");
  }
  if (!writers.has_pictures() &&
      (watch.has_mosaic || (!watch.blurred.empty() && !job.page && !arguments.describing.prompt))) {
    throw usage_error(fmt::format("{} changes pictures, and none is written",
                                  watch.has_mosaic ? "--mosaic" : "--blur"),
                      "add -o out.mp4, -o rtsp://... or --serve-rtsp");
  }
  if (watch.listen && !job.page && !job.rtsp) {
    throw usage_error("nothing listens where --listen says", "add --show, or use zerohop serve");
  }
}

void add_input(Job& job, const RunArguments& arguments, bool publishes) {
  nodes::VideoInput input(arguments.inputs);
  input.decode = arguments.decode;
  input.decoders = arguments.decoders;
  input.max_frames = arguments.max_frames;
  input.live = arguments.live;
  input.live.realtime |= publishes || job.is_service;
  input.live.stays_open = job.is_service;

  bool is_live = input.live.realtime;
  for (std::size_t index = 0; index < input.sources.size(); ++index) {
    const std::string given = input.sources[index];
    const std::size_t equals = given.find('=');
    const std::string rest = given.substr(equals + 1);
    if (equals < given.find("://") && !gstreamer_launch(given) &&
        (is_network_source(rest) || gstreamer_launch(rest))) {
      input.names.resize(index + 1);
      input.names[index] = given.substr(0, equals);
      input.sources[index] = rest;
    }
    is_live |= is_camera(input.sources[index].native());
  }
  job.graph.add(input);
  job.may_have_cameras = is_live;
  if (is_live) {
    job.graph.set_options({.batch_timeout = kLiveBatchTimeout});
  }
  if (arguments.max_fps) {
    job.graph.add(nodes::VideoRate{*arguments.max_fps});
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
  return extension_of(input) == ".json" && !is_camera(input.string());
}

void add_run_nodes(Job& job, const RunArguments& arguments) {
  set_up_servers(job, arguments.watch);
  const Writers writers = writers_for(job, arguments);
  require_effect(job, arguments, writers);

  add_input(job, arguments, writers.publishes);
  if (!arguments.passthrough) {
    add_model_nodes(job, arguments);
  }
  if (job.page) {
    job.page->picture_node = last_node(job.graph);
  }
  if (writers.has_pictures() && !arguments.passthrough) {
    job.graph.add(nodes::Draw());
  }
  if (!arguments.watch.has_mosaic) {
    job.graph.add(writers.pictures).add(writers.text);
    return;
  }
  job.graph.add(writers.text).add(nodes::Mosaic{arguments.watch.mosaic_size}).add(writers.pictures);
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
  job.may_have_cameras = true;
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
