#include <chrono>
#include <csignal>
#include <exception>

#include <sys/resource.h>

#include "arguments.hpp"
#include "execution.hpp"
#include "interrupt.hpp"
#include "terminal.hpp"

namespace zerohop::cli {
namespace {

constexpr int kBadUsage = 2;

/// A camera over UDP takes three descriptors, and the usual limit is 1024.
void raise_limit_on_files() {
  if (rlimit limit{}; getrlimit(RLIMIT_NOFILE, &limit) == 0) {
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
  }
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
  const auto start = std::chrono::steady_clock::now();
  // A closed pipe or a size limit then becomes an error, and the other outputs are finished.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  cli::raise_limit_on_files();
  try {
    const std::optional<cli::Job> job = cli::parse_arguments(count, arguments);
    return job ? cli::execute(*job, start) : 0;
  } catch (const cli::Exit& exit) {
    return exit.status;
  } catch (const Error& error) {
    return cli::fail(error);
  } catch (const std::bad_alloc&) {
    return cli::fail({"resource.memory", "the host ran out of memory", "use smaller inputs"});
  } catch (const std::exception& error) {
    return cli::fail(
        {"internal.bug", error.what(), "this is a fault in zerohop, please report it"});
  }
}
