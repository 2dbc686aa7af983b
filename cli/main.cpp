#include <algorithm>
#include <chrono>
#include <csignal>
#include <exception>
#include <set>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include "arguments.hpp"
#include "interrupt.hpp"
#include "summary.hpp"
#include "tally.hpp"
#include "terminal.hpp"

namespace zerohop::cli {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kFailure = 1;
constexpr int kBadUsage = 2;
constexpr int kKilledBySignal = 128;
constexpr auto kRefreshInterval = std::chrono::milliseconds(100);

/// Says where frames have stopped, once for each stall.
void report_stall(const Stats& stats, std::string& last_reason) {
  const std::string reason = stats.stall ? stats.stall->reason : "";
  if (std::exchange(last_reason, reason) != reason && stats.stall) {
    clear_status();
    say(fmt::format("warning: no frame is moving from '{}' to '{}': {}", stats.stall->from,
                    stats.stall->to, reason));
  }
}

/// Says each error and warning once. A bad input may be met hours before the run ends.
class Notices {
 public:
  void say_new(const Stats& stats) {
    for (const std::string& warning : stats.warnings) {
      say_once("warning: " + warning);
    }
    for (const Error& error : stats.errors) {
      say_once(error.what());
    }
  }

 private:
  void say_once(const std::string& line) {
    if (said_.insert(line).second) {
      clear_status();
      say(line);
    }
  }

  std::set<std::string> said_;
};

Stats watch_to_the_end(Run& run, bool show_progress, Notices& notices) {
  std::string stall;
  std::size_t problems = 0;
  try {
    while (!run.wait(kRefreshInterval)) {
      if (const std::size_t count = run.problem_count(); std::exchange(problems, count) != count) {
        notices.say_new(run.stats());
      }
      if (interrupting_signal() != 0) {
        run.close_input();
        show_status("Finishing the frames in flight; Ctrl-C again quits at once");
      } else if (show_progress) {
        const Stats stats = run.stats();
        report_stall(stats, stall);
        show_status(progress_of(stats));
      }
    }
  } catch (const Error&) {
    // The report lists this error and any others.
    return run.stats();
  }
  return run.stats();
}

void tell(const Summary& summary, const Job& job, Notices& notices) {
  const Stats& stats = summary.stats;
  notices.say_new(stats);
  if (stats.errors.empty() || (is_terminal() && stats.frames > 0)) {
    print_summary(summary);
    if (job.outputs.empty() && job.pipeline.empty()) {
      say("Nothing was saved. Add -o out.mp4 or -o out.jsonl to keep the results.");
    } else if (!stats.errors.empty()) {
      say(fmt::format("Ended with {}, shown above", counted(std::ssize(stats.errors), "error")));
    } else if (!stats.outputs.empty()) {
      say(fmt::format("Saved {}", fmt::join(stats.outputs, ", ")));
    }
  }
}

void write_own_files(const Job& job, const Summary& summary) {
  if (!job.saved_pipeline.empty()) {
    job.graph.save(job.saved_pipeline);
  }
  if (!job.report.empty()) {
    write_summary_json(summary, job.graph, job.report);
  }
}

/// A job that cannot start still leaves its report and its pipeline, which show why.
Run start_run(const Job& job, Summary& summary) {
  show_status("Starting; a model's first run on a GPU tunes it, which takes a while");
  try {
    return with_tally(job, summary.objects).build();
  } catch (const Error& error) {
    summary.stats.errors = {error};
    if (are_own_files_safe(job)) {
      write_own_files(job, summary);
    }
    throw;
  }
}

void print_plan(const Job& job) {
  std::int64_t unused = 0;
  const ExecutionPlan plan = with_tally(job, unused).execution_plan();
  if (!job.saved_pipeline.empty()) {
    job.graph.save(job.saved_pipeline);
  }
  if (job.action == Job::Action::PrintPlanAsJson) {
    print(plan.to_json());
  } else if (job.action == Job::Action::PrintPlan) {
    print_lines(plan.to_text());
  } else {
    print(job.graph.describe(job.action == Job::Action::PrintDot ? Notation::Dot
                                                                 : Notation::Mermaid));
  }
}

int execute(const Job& job, Clock::time_point program_start) {
  if (job.report == "-" || job.saved_pipeline == "-" || job.graph.options().trace == "-") {
    throw usage_error("a report, a pipeline or a trace cannot go to standard output",
                      "give it a file's name");
  }
  if (!job.saved_pipeline.empty()) {
    // What cannot be saved must be refused before any output is opened.
    job.graph.to_json();
  }
  if (job.action != Job::Action::Run) {
    print_plan(job);
    return 0;
  }
  const bool results_on_screen = std::ranges::count(job.outputs, "-") > 0 && isatty(STDOUT_FILENO);
  Summary summary;
  Run run = start_run(job, summary);
  if (!job.saved_pipeline.empty()) {
    job.graph.save(job.saved_pipeline);
  }
  catch_interrupts();
  const std::chrono::duration<double> startup = Clock::now() - program_start;
  clear_status();

  Notices notices;
  summary.stats = watch_to_the_end(run, is_terminal() && !results_on_screen, notices);
  summary.stats.startup_seconds = startup.count();
  summary.interrupted = interrupting_signal() != 0;
  clear_status();
  tell(summary, job, notices);
  if (!job.report.empty()) {
    write_summary_json(summary, job.graph, job.report);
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
    const std::optional<cli::Job> job = cli::parse_arguments(count, arguments);
    return job ? cli::execute(*job, start) : 0;
  } catch (const Error& error) {
    return cli::fail(error);
  } catch (const std::bad_alloc&) {
    return cli::fail({"resource.memory", "the host ran out of memory", "use smaller inputs"});
  } catch (const std::exception& error) {
    return cli::fail(
        {"internal.bug", error.what(), "this is a fault in zerohop, please report it"});
  }
}
