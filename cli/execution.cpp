#include "execution.hpp"

#include <algorithm>
#include <memory>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include "browser.hpp"
#include "interrupt.hpp"
#include "notices.hpp"
#include "server/server.hpp"
#include "summary.hpp"
#include "tally.hpp"
#include "terminal.hpp"

namespace zerohop::cli {
namespace {

using Clock = std::chrono::steady_clock;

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

/// The servers that run beside a job's graph.
class Servers {
 public:
  explicit Servers(const Job& job) : job_(job) {
    if (job.page) {
      page_ = std::make_unique<server::Server>(*job.page);
    }
    if (job.rtsp) {
      rtsp_ = std::make_unique<server::RtspServer>(*job.rtsp);
    }
  }

  /// The job's, with what they need of it.
  Graph graph() const {
    Graph graph = job_.graph;
    if (page_) {
      page_->add_nodes(graph, end_of(job_.graph));
    }
    return graph;
  }

  void start(Run& run) const {
    if (job_.rtsp) {
      say(fmt::format("Serving each stream at rtsp://{}{}/NAME",
                      job_.rtsp->token.empty() ? "" : "zerohop:TOKEN@",
                      job_.rtsp->listen.from_here().text()));
    }
    if (page_) {
      page_->start(run);
      say("Serving the page at " + page_->url());
      if (job_.opens_browser) {
        open_in_browser(page_->url());
      }
    }
  }

  Stats stats(const Run& run) const { return page_ ? page_->stats() : run.stats(); }

  void drain() const {
    if (page_) {
      page_->drain();
    }
  }

  /// Before the run goes.
  void close() const {
    if (page_) {
      page_->close();
    }
  }

 private:
  const Job& job_;
  std::unique_ptr<server::Server> page_;
  std::unique_ptr<server::RtspServer> rtsp_;
};

/// Whether it has a camera or a receiver, which may come and go.
bool uses_network(const Job& job) {
  const auto sends = [](const NodeInfo& node) {
    return node.type == nodes::PublishVideo::kType || node.type == nodes::SendMessages::kType;
  };
  return job.may_have_cameras || std::ranges::any_of(job.graph.nodes(), sends);
}

Stats watch_to_the_end(Run& run, const Job& job, const Servers& servers, Notices& notices) {
  const bool results_on_screen = std::ranges::count(job.outputs, "-") > 0 && isatty(STDOUT_FILENO);
  const bool show_progress = is_terminal() && !results_on_screen;
  const bool watches_changes = uses_network(job);
  constexpr int kRefreshesForChanges = 5;
  std::string stall;
  std::size_t problems = 0;
  try {
    for (int round = 1; !run.wait(kRefreshInterval); round = (round + 1) % kRefreshesForChanges) {
      if (const std::size_t count = run.problem_count(); std::exchange(problems, count) != count) {
        notices.say_problems(run.stats());
      }
      if (interrupting_signal() != 0) {
        servers.drain();
        run.close_input();
        show_status("Finishing the frames in flight; Ctrl-C again quits at once");
        continue;
      }
      if (round == 0 && watches_changes) {
        notices.say_changes(servers.stats(run));
      }
      if (show_progress) {
        const Stats stats = run.stats();
        report_stall(stats, stall);
        show_status(progress_of(stats));
      }
    }
  } catch (const Error&) {
    // The report lists this error and any others.
    return servers.stats(run);
  }
  return servers.stats(run);
}

void tell(const Summary& summary, const Job& job, Notices& notices) {
  const Stats& stats = summary.stats;
  notices.say_problems(stats);
  if (stats.errors.empty() || (is_terminal() && stats.frames > 0)) {
    print_summary(summary);
    if (job.outputs.empty() && job.pipeline.empty() && !job.page && !job.rtsp) {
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
Run start_run(const Job& job, const Servers& servers, Summary& summary) {
  show_status("Starting; a model's first run on a GPU tunes it, which takes a while");
  try {
    return with_tally(servers.graph(), job, summary.objects).build();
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
  const ExecutionPlan plan = with_tally(job.graph, job, unused).execution_plan();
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

int exit_status(const Job& job, const Summary& summary) {
  // A service that was told to stop has done its work, whatever became of single streams.
  if (job.is_service && summary.interrupted) {
    return 0;
  }
  if (!summary.stats.errors.empty()) {
    return kFailure;
  }
  return summary.interrupted ? interrupted_status() : 0;
}

}  // namespace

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
  Summary summary;
  const Servers servers(job);
  Run run = start_run(job, servers, summary);
  if (!job.saved_pipeline.empty()) {
    job.graph.save(job.saved_pipeline);
  }
  catch_interrupts();
  const std::chrono::duration<double> startup = Clock::now() - program_start;
  clear_status();
  servers.start(run);

  Notices notices(job.is_service);
  summary.stats = watch_to_the_end(run, job, servers, notices);
  servers.close();
  summary.stats.startup_seconds = startup.count();
  summary.interrupted = interrupting_signal() != 0;
  clear_status();
  tell(summary, job, notices);
  if (!job.report.empty()) {
    write_summary_json(summary, job.graph, job.report);
  }
  return exit_status(job, summary);
}

}  // namespace zerohop::cli
