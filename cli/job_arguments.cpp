#include "job_arguments.hpp"

#include "language_arguments.hpp"
#include "live_arguments.hpp"
#include "options.hpp"

namespace zerohop::cli {
namespace {

constexpr const char* kRunGroup = "OPTIONS THAT A PIPELINE FILE TAKES TOO";
constexpr const char* kRunExamples = R"(Examples:
zerohop run street.mp4 --model yolo11n.onnx --track -o out.mp4 -o out.jsonl
zerohop run photos/ --model yolo11n.onnx --classes person,car -o found.csv
zerohop run street.mp4 --model yolo11n.onnx --track --then makes.onnx --then-on car -o cars.jsonl
zerohop run rtsp://camera/main --model yolo11n.onnx --line door=0,0.6,1,0.6:person --events - --show
zerohop run pipeline.json --device cpu)";
constexpr const char* kServeExamples = R"(Examples:
zerohop serve --model yolo11n.onnx --state site/
zerohop serve gate=rtsp://user:password@camera/main --model yolo11n.onnx -o mqtt://broker/site
zerohop serve street.mp4 --loop --model yolo11n.onnx --serve-rtsp --show)";

void add_shared_options(CLI::App& command, Job& job, OptionArguments& options) {
  const auto in_group = [](CLI::Option* option) { return option->group(kRunGroup); };
  in_group(add_device_option(command, options.device));
  in_group(add_choice<std::optional<MemoryMode>>(
      command, "--memory", options.memory,
      {{"auto", MemoryMode::Auto},
       {"discrete", MemoryMode::Discrete},
       {"mapped", MemoryMode::Mapped}},
      "How the host and the GPU share data; auto maps it on Jetson"));
  in_group(add_batch_option(command, options.batch));
  in_group(command.add_option("--report", job.report, "Write the closing report as JSON"))
      ->option_text("FILE.json");
  in_group(command.add_option("--trace", options.trace, "Write a timeline that Perfetto opens"))
      ->option_text("FILE.json");
  in_group(command.add_option("--save-pipeline", job.saved_pipeline,
                              "Write the job as a file that zerohop run takes"))
      ->option_text("FILE.json");
}

/// A pipeline file has its own nodes, so options that would add or change some must not be lost.
void require_run_options_alone(const CLI::App& command, const RunArguments& arguments) {
  if (arguments.inputs.size() > 1) {
    throw usage_error("a pipeline file is given beside other inputs", "give it alone");
  }
  for (const CLI::Option* const option : command.get_options()) {
    if (option->count() > 0 && option->nonpositional() && option->get_group() != kRunGroup) {
      throw usage_error(fmt::format("{} cannot change a pipeline file", option->get_name()),
                        "edit the file instead");
    }
  }
}

void add_output_options(CLI::App& command, Job& job, RunArguments& arguments) {
  command
      .add_option("-o,--output", job.outputs,
                  "x.jsonl, x.csv, x.json for COCO, x.txt for MOTChallenge, x.mp4, dir/ for JPEGs, "
                  "- for JSON Lines on standard output, rtsp://, rtp:// or gst:PIPELINE for video, "
                  "or udp://, "
                  "mqtt:// or kafka:// for messages; repeat it for several")
      ->allow_extra_args(false)
      ->option_text("OUT");
  CLI::Option* const labels =
      command.add_option("--save-labels", arguments.labels_folder, "Write YOLO label files")
          ->option_text("DIR");
  command
      .add_flag("--save-conf", arguments.labels_have_scores, "Add each score to the label files")
      ->needs(labels);
  command.add_option("--save-crops", arguments.crops_folder, "Write a JPEG of each object")
      ->option_text("DIR");
}

void add_stage_options(CLI::App& command, RunArguments& arguments) {
  command
      .add_option("--detect-every", arguments.predicting.detect_every,
                  "Run the model on one frame in so many; the tracker predicts between")
      ->option_text("N");
  CLI::Option* const then =
      command
          .add_option("--then", arguments.second_models,
                      "Run a classifier or an embedder on each object; repeat it for several")
          ->allow_extra_args(false)
          ->option_text("MODEL");
  const auto add = [&](const char* flag, auto& target, const char* value, const char* help) {
    return command.add_option(flag, target, help)
        ->allow_extra_args(false)
        ->option_text(value)
        ->needs(then);
  };
  SecondStageOptions& staging = arguments.staging;
  add("--then-labels", arguments.second_labels, "FILE", "Class names for each --then in turn");
  add("--then-on", staging.of_classes, "A,B", "Only on objects of these classes")->delimiter(',');
  add("--then-every", staging.refresh_seconds, "1", "The seconds that a track keeps its result");
  add("--reid-seconds", staging.reidentify_seconds, "30",
      "With an embedder, how long a lost object can get its ID back; 0 for never");
  add("--reid-similarity", staging.reidentify_similarity, "0.8",
      "The cosine of two embeddings that makes them one object");
}

/// The arguments of `run`, `plan` and `serve`.
void add_job_arguments(CLI::App& command, Job& job, bool is_serve = false) {
  struct State {
    RunArguments arguments;
    OptionArguments options;
    /// Empty for passthrough.
    std::optional<Backend> backend = Backend::Auto;
  };
  const auto state = std::make_shared<State>();
  RunArguments& arguments = state->arguments;

  command
      .add_option("INPUT", arguments.inputs,
                  is_serve ? "Cameras as [NAME=]ADDRESS, or videos that stand in for them"
                           : "Videos, images, folders of images, - for standard input, cameras as "
                             "[NAME=]ADDRESS or gst:PIPELINE, or 0 for the webcam: a stream each. "
                             "Or one pipeline.json")
      ->required(!is_serve)
      ->option_text("...");
  add_model_option(command, arguments.model);
  add_output_options(command, job, arguments);
  command.add_flag("--track", arguments.track, "Give each object an ID that lasts across frames");
  command.add_flag("--moving-camera", arguments.moving_camera,
                   "Measure the camera's pans and shakes, so that IDs survive them");
  add_confidence_option(command, arguments.model_options.confidence);
  add_selection_options(command, arguments.model_options);
  add_labels_option(command, arguments.labels);
  add_stage_options(command, arguments);
  add_describe_options(command, arguments.describing);
  add_size_option(command, arguments.model_options);
  add_cache_option(command, arguments.model_options);
  Choices<std::optional<Backend>> backends(kBackends.begin(), kBackends.end());
  backends.emplace_back("passthrough", std::nullopt);
  add_choice(command, "--backend", state->backend, backends,
             "What runs the network; passthrough runs none, to measure I/O");
  add_precision_option(command, arguments.model_options);
  add_decode_option(command, arguments.decode);
  command.add_option("--decoders", arguments.decoders, "The most decoders that share one video")
      ->option_text("N");
  command.add_option("--max-frames", arguments.max_frames, "Stop each input after so many frames")
      ->option_text("N");
  command
      .add_option("--max-fps", arguments.max_fps, "Skip frames to bring each input to this rate")
      ->option_text("N");
  add_camera_options(command, arguments.live);
  add_watching_options(command, arguments.watch);
  add_server_options(command, arguments.watch, is_serve);
  add_shared_options(command, job, state->options);

  command.callback([state, is_serve, &command, &job] {
    job.is_service = is_serve;
    RunArguments& given = state->arguments;
    given.passthrough = !state->backend;
    given.model_options.backend = state->backend.value_or(Backend::Auto);
    if (!is_serve && std::ranges::any_of(given.inputs, is_pipeline)) {
      require_run_options_alone(command, given);
      load_pipeline(job, given.inputs.front());
    } else {
      add_run_nodes(job, given);
    }
    state->options.apply_to(job.graph);
  });
}

}  // namespace

void add_run_command(CLI::App& app, Job& job) {
  CLI::App& command = *app.add_subcommand("run", "Detect and track objects in videos and images");
  command.footer(kRunExamples);
  add_job_arguments(command, job);
}

void add_serve_command(CLI::App& app, Job& job) {
  CLI::App& command =
      *app.add_subcommand("serve", "Watch cameras, with a page and a REST API to manage them");
  command.footer(kServeExamples);
  add_job_arguments(command, job, /*is_serve=*/true);
}

void add_plan_command(CLI::App& app, Job& job) {
  CLI::App& command = *app.add_subcommand("plan", "Show what run would do, and run nothing");
  command.preparse_callback([&job](std::size_t /*left*/) { job.action = Job::Action::PrintPlan; });
  add_job_arguments(command, job);
  const auto add_form = [&](const char* flag, Job::Action action, const char* help) {
    return command.add_flag_callback(
                      flag, [action, &job] { job.action = action; }, help)
        ->group(kRunGroup);
  };
  CLI::Option* const json = add_form("--json", Job::Action::PrintPlanAsJson, "Print it as JSON");
  CLI::Option* const dot = add_form("--dot", Job::Action::PrintDot, "Print the graph for Graphviz");
  add_form("--mermaid", Job::Action::PrintMermaid, "Print the graph for Mermaid")
      ->excludes(json, dot);
  dot->excludes(json);
}

void add_track_command(CLI::App& app, Job& job) {
  const auto input = std::make_shared<nodes::DetectionInput>();
  CLI::App& command = *app.add_subcommand("track", "Track detections given as MOTChallenge text");
  command.add_option("DET", input->path, "Rows of frame,id,left,top,width,height,score")
      ->required()
      ->option_text(" ");
  command
      .add_option_function<std::string>(
          "--size", [input](const std::string& text) { input->size = parse_size(text); },
          "The frames' size")
      ->required()
      ->option_text("WxH");
  command.add_option("--fps", input->fps, "The frame rate")->required()->option_text("N");
  command.add_option("-o,--output", job.outputs, "MOTChallenge text; - is standard output")
      ->required()
      ->allow_extra_args(false)
      ->option_text("OUT.txt");
  command.add_option("--conf", input->confidence, "The score that starts a track")
      ->option_text("0.25");
  const auto options = std::make_shared<OptionArguments>();
  add_shared_options(command, job, *options);
  command.callback([input, options, &job] {
    add_track_nodes(job, *input);
    options->apply_to(job.graph);
  });
}

}  // namespace zerohop::cli
