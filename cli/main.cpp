#include <algorithm>
#include <chrono>
#include <csignal>
#include <exception>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include "arguments.hpp"
#include "interrupt.hpp"
#include "summary.hpp"
#include "terminal.hpp"

namespace zerohop::cli {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kFailure = 1;
constexpr int kBadUsage = 2;
constexpr int kKilledBySignal = 128;
constexpr auto kRefreshInterval = std::chrono::milliseconds(100);

/// Counts objects. It also claims the report's path, so that it is checked with the other outputs.
class Tally final : public Node {
 public:
  Tally(std::int64_t& objects, std::filesystem::path report)
      : objects_(&objects), report_(std::move(report)) {}

  Contract contract() const override {
    Contract contract{.name = "count", .needs_objects = Need::IfPresent};
    if (!report_.empty()) {
      contract.writes = {report_};
    }
    return contract;
  }

  void process(std::span<Sample> batch, NodeContext& /*context*/) override {
    for (const Sample& sample : batch) {
      *objects_ += std::ssize(sample.objects());
    }
  }

 private:
  std::int64_t* objects_;
  std::filesystem::path report_;
};

Stats watch_to_the_end(Run& run, bool show_progress) {
  try {
    while (!run.wait(kRefreshInterval)) {
      if (interrupting_signal() != 0) {
        run.close_input();
        show_status("Finishing the frames in flight; Ctrl-C again quits at once");
      } else if (show_progress) {
        show_status(progress_of(run.stats()));
      }
    }
  } catch (const Error&) {
    // The report lists this error and any others.
    return run.stats();
  }
  return run.stats();
}

void tell(const Summary& summary, const Job& job) {
  const Stats& stats = summary.stats;
  if (stats.errors.empty() || (is_terminal() && stats.frames > 0)) {
    print_summary(summary);
    if (job.outputs.empty()) {
      say("Nothing was saved. Add -o out.mp4 or -o out.jsonl to keep the results.");
    } else if (!stats.outputs.empty() && stats.errors.empty()) {
      say(fmt::format("Saved {}", fmt::join(stats.outputs, ", ")));
    }
  }
  for (const Error& error : stats.errors) {
    say(error.what());
  }
  for (const std::string& warning : stats.warnings) {
    say("warning: " + warning);
  }
}

int execute(Job job, Clock::time_point program_start) {
  if (job.report == "-") {
    throw usage_error("the report cannot go to standard output", "give --report a file's name");
  }
  Summary summary;
  job.graph.add(Tally(summary.objects, job.report));
  const bool results_on_screen = std::ranges::count(job.outputs, "-") > 0 && isatty(STDOUT_FILENO);

  show_status("Starting; a model's first run on a GPU tunes it, which takes a while");
  Run run = job.graph.build(job.options);
  catch_interrupts();
  const std::chrono::duration<double> startup = Clock::now() - program_start;
  clear_status();

  summary.stats = watch_to_the_end(run, is_terminal() && !results_on_screen);
  summary.stats.startup_seconds = startup.count();
  summary.interrupted = interrupting_signal() != 0;
  clear_status();
  tell(summary, job);
  if (!job.report.empty()) {
    write_summary_json(summary, job.report);
  }
  if (!summary.stats.errors.empty()) {
    return kFailure;
  }
  return summary.interrupted ? kKilledBySignal + interrupting_signal() : 0;
}

int fail(const Error& error) {
  clear_status();
  say(error.what());
  const bool bad_usage = error.code() == "misconfig.usage" || error.code() == "misconfig.option";
  return bad_usage ? kBadUsage : kFailure;
}

}  // namespace
}  // namespace zerohop::cli

int main(int count, char** arguments) {
  using namespace zerohop;
  const auto start = cli::Clock::now();
  // A closed pipe or a size limit then becomes an error, and the other outputs are finished.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    std::optional<cli::Job> job = cli::parse_arguments(count, arguments);
    return job ? cli::execute(std::move(*job), start) : 0;
  } catch (const Error& error) {
    return cli::fail(error);
  } catch (const std::bad_alloc&) {
    return cli::fail({"resource.memory", "the host ran out of memory", "use smaller inputs"});
  } catch (const std::exception& error) {
    return cli::fail(
        {"internal.bug", error.what(), "this is a fault in zerohop, please report it"});
  }
}
