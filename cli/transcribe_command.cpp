#include "transcribe_command.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include "execution.hpp"
#include "interrupt.hpp"
#include "job.hpp"
#include "notices.hpp"
#include "terminal.hpp"
#include "writers.hpp"

namespace zerohop::cli {
namespace {

constexpr std::chrono::milliseconds kRefreshInterval(100);

nodes::WriteResults writer_for(const std::string& output) {
  const std::string extension = extension_of(output);
  if (output == "-" || extension == ".jsonl") {
    return {output, nodes::ResultFormat::Transcript};
  }
  if (extension == ".srt" || extension == ".vtt") {
    return {output, extension == ".srt" ? nodes::ResultFormat::Srt : nodes::ResultFormat::WebVtt};
  }
  throw usage_error(fmt::format("cannot tell what to write to '{}'", output),
                    "end it in .jsonl, .srt or .vtt; - is standard output");
}

/// A sample of sound is a second of it.
std::int64_t seconds_heard(const Stats& stats) {
  return std::ranges::find(stats.stages, nodes::Transcribe::kType, &StageStats::node)->frames;
}

std::string status_of(const Stats& stats) {
  const auto heard = static_cast<double>(seconds_heard(stats));
  const auto all = static_cast<double>(stats.expected_frames);
  return fmt::format("{}{:.0f} s of sound  {}",
                     all > 0 ? progress_bar(std::min(heard / all, 1.0)) + "  " : "", heard,
                     counted(stats.frames, "phrase"));
}

Stats watch(Run& run, bool shows_progress) {
  try {
    while (!run.wait(kRefreshInterval)) {
      // What is still to be heard could take minutes. The files keep the phrases so far.
      if (interrupting_signal() != 0) {
        run.stop();
      } else if (shows_progress) {
        show_status(status_of(run.stats()));
      }
    }
  } catch (const Error&) {
    // The report lists this error and any others.
    return run.stats();
  }
  return run.stats();
}

}  // namespace

void transcribe(TranscribeArguments arguments) {
  arguments.node.cache_folder = arguments.fetching.cache_folder;
  arguments.node.on_download = arguments.fetching.on_download;
  if (arguments.outputs.empty()) {
    arguments.outputs = {"-"};
  }
  Graph graph = Graph(nodes::SoundInput{arguments.inputs}).add(arguments.node);
  for (const std::string& output : arguments.outputs) {
    graph.add(writer_for(output));
  }
  show_status("Loading the model");
  // whisper.cpp chooses its own device.
  Run run = graph.build({.device = Device::cpu()});
  catch_interrupts();
  clear_status();
  const bool fills_screen = std::ranges::count(arguments.outputs, "-") > 0 && isatty(STDOUT_FILENO);
  const Stats stats = watch(run, !fills_screen);

  clear_status();
  Notices(/*names_every_stream=*/false).say_problems(stats);
  say(fmt::format("{} in {} s of sound, which took {:.1f} s", counted(stats.frames, "phrase"),
                  seconds_heard(stats), stats.run_seconds));
  if (!stats.outputs.empty()) {
    say(fmt::format("Saved {}", fmt::join(stats.outputs, ", ")));
  }
  if (!stats.errors.empty()) {
    throw Exit{kFailure};
  }
  exit_if_interrupted();
}

}  // namespace zerohop::cli
