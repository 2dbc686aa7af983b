#include "arguments.hpp"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "accuracy_arguments.hpp"
#include "doctor.hpp"
#include "job_arguments.hpp"
#include "language_arguments.hpp"
#include "model_arguments.hpp"

namespace zerohop::cli {
namespace {

void add_doctor_command(CLI::App& app) {
  const auto json = std::make_shared<bool>();
  CLI::App& command =
      *app.add_subcommand("doctor", "Show what this machine has, and what it lacks");
  command.add_flag("--json", *json, "Print it as JSON");
  command.callback([json] { doctor(*json); });
}

}  // namespace

std::optional<Job> parse_arguments(int count, const char* const* arguments) {
  CLI::App app("Runs neural networks over video, at the speed of the hardware.", "zerohop");
  app.set_version_flag("--version", fmt::format("zerohop {}", version()));
  app.require_subcommand(0, 1);
  Job job;
  add_run_command(app, job);
  add_serve_command(app, job);
  add_plan_command(app, job);
  add_track_command(app, job);
  add_transcribe_command(app);
  add_ask_command(app);
  add_inspect_command(app);
  add_pack_command(app);
  add_quantize_command(app);
  add_eval_command(app);
  add_verify_command(app);
  add_bench_command(app);
  add_doctor_command(app);

  try {
    app.parse(count, arguments);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    const auto commands = app.get_subcommands();
    const std::string command = commands.empty() ? "" : commands.front()->get_name() + " ";
    throw usage_error(error.what(), fmt::format("see zerohop {}--help", command));
  }
  if (app.get_subcommands().empty()) {
    throw usage_error("no command is given",
                      "try zerohop run VIDEO --model FILE.onnx -o out.mp4, or zerohop --help");
  }
  const bool has_graph = app.got_subcommand("run") || app.got_subcommand("serve") ||
                         app.got_subcommand("plan") || app.got_subcommand("track");
  return has_graph ? std::optional(job) : std::nullopt;
}

}  // namespace zerohop::cli
