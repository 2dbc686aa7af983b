#include "server/rtsp_server.hpp"

#include <array>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <random>
#include <ranges>
#include <utility>

#include <fcntl.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "server/documents.hpp"
#include "zerohop/error.hpp"

namespace zerohop::server {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr const char* kPublisher = "publisher";

fs::path find_program() {
  const char* const path = std::getenv("PATH");
  for (const auto folder : std::views::split(std::string_view(path != nullptr ? path : ""), ':')) {
    const fs::path program = fs::path(folder.begin(), folder.end()) / "mediamtx";
    if (program.is_absolute() && access(program.c_str(), X_OK) == 0) {
      return program;
    }
  }
  // A release brings its own.
  std::error_code unknown;
  const fs::path prefix = fs::read_symlink("/proc/self/exe", unknown).parent_path().parent_path();
  if (fs::path own = prefix / "libexec/mediamtx"; !unknown && access(own.c_str(), X_OK) == 0) {
    return own;
  }
  if (access(ZEROHOP_MEDIAMTX, X_OK) != 0) {
    throw Error("resource.library", "--serve-rtsp needs the program mediamtx, and there is none",
                "put it on the PATH; conda-forge has it");
  }
  return ZEROHOP_MEDIAMTX;
}

// JSON is YAML too.
std::string settings_for(const RtspOptions& options) {
  const auto account = [](const std::string& user, const std::string& password,
                          const char* action) {
    return Json{{"user", user}, {"pass", password}, {"permissions", {{{"action", action}}}}};
  };
  Json settings{{"logLevel", "info"},
                {"rtspAddress", options.listen.text()},
                {"rtspTransports", {"tcp"}},
                {"authInternalUsers",
                 {account(kPublisher, options.publisher_password, "publish"),
                  account(options.token.empty() ? "any" : "zerohop", options.token, "read")}},
                {"paths", {{"all_others", {{"useAbsoluteTimestamp", true}}}}}};
  for (const char* const service :
       {"api", "metrics", "pprof", "playback", "rtmp", "hls", "webrtc", "srt"}) {
    settings[service] = false;
  }
  return json_text(settings);
}

/// One life of the program. The thread that makes it must outlive it.
class Process {
 public:
  explicit Process(const RtspOptions& options) {
    const fs::path program = find_program();
    std::string folder = fs::temp_directory_path() / "zerohop-XXXXXX";
    std::array<int, 2> ends{};
    if (mkdtemp(folder.data()) == nullptr || pipe2(ends.data(), O_CLOEXEC) != 0) {
      throw Error("io.unwritable", "cannot write MediaMTX's settings", "set TMPDIR to a folder");
    }
    folder_ = folder;
    const fs::path settings = folder_ / "mediamtx.yml";
    std::ofstream(settings) << settings_for(options);
    launch(program, settings, ends[1]);
    close(ends[1]);
    log_ = ends[0];
  }

  ~Process() {
    // It keeps nothing, so there is nothing to let it finish.
    if (id_ > 0) {
      kill(id_, SIGKILL);
      waitpid(id_, nullptr, 0);
    }
    close(log_);
    remove_settings();
  }

  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  void await_listener(const Endpoint& listen) {
    const auto end = std::chrono::steady_clock::now() + 20s;
    std::string log;
    while (log.find("listener opened") == std::string::npos) {
      if (!read_log(log) || std::chrono::steady_clock::now() > end) {
        log.erase(log.find_last_not_of('\n') + 1);
        throw Error("resource.port",
                    fmt::format("MediaMTX does not serve on {} ({})", listen.text(),
                                log.substr(log.rfind('\n') + 1)),
                    "choose another place with --rtsp-listen");
      }
    }
  }

  void await_end(const std::stop_token& stop) {
    for (std::string log; !stop.stop_requested() && read_log(log); log.clear()) {
    }
  }

 private:
  void launch(const fs::path& program, const fs::path& settings, int log) {
    const std::array<const char*, 3> arguments{program.c_str(), settings.c_str(), nullptr};
    // Variables would override its settings.
    const std::array<char*, 1> no_variables{};
    const auto most_files = static_cast<int>(std::min(sysconf(_SC_OPEN_MAX), 1L << 16));
    id_ = fork();
    if (id_ == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      // Ctrl-C must not reach it before the last frames have.
      setsid();
      dup2(log, STDOUT_FILENO);
      dup2(log, STDERR_FILENO);
      for (int file = STDERR_FILENO + 1; file < most_files; ++file) {
        close(file);
      }
      execve(arguments[0], const_cast<char* const*>(arguments.data()), no_variables.data());
      _exit(EXIT_FAILURE);
    }
  }

  /// Appends what comes within a moment. False once the program has ended.
  bool read_log(std::string& log) const {
    pollfd wanted{log_, POLLIN, 0};
    if (poll(&wanted, 1, 100) <= 0) {
      return true;
    }
    std::array<char, 4096> part{};
    const ssize_t count = read(log_, part.data(), part.size());
    log.append(part.data(), std::max<ssize_t>(count, 0));
    return count > 0;
  }

  void remove_settings() const {
    std::error_code ignored;
    fs::remove_all(folder_, ignored);
  }

  /// Only its owner may look into it.
  fs::path folder_;
  pid_t id_ = -1;
  int log_ = -1;
};

}  // namespace

std::string RtspOptions::random_password() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

std::string RtspOptions::publishing_address() const {
  return fmt::format("rtsp://{}:{}@{}/", kPublisher, publisher_password, listen.from_here().text());
}

RtspServer::RtspServer(RtspOptions options) : options_(std::move(options)) {
  std::future<void> started = first_start_.get_future();
  thread_ = std::jthread([this](const std::stop_token& stop) { supervise(stop); });
  started.get();
}

void RtspServer::supervise(const std::stop_token& stop) {
  for (bool is_first = true; !stop.stop_requested();) {
    try {
      Process process(options_);
      process.await_listener(options_.listen);
      if (std::exchange(is_first, false)) {
        first_start_.set_value();
      }
      process.await_end(stop);
    } catch (const std::exception&) {
      if (is_first) {
        first_start_.set_exception(std::current_exception());
        return;
      }
      // The publishers say meanwhile that they cannot connect.
      std::this_thread::sleep_for(1s);
    }
  }
}

}  // namespace zerohop::server
