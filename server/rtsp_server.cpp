#include "server/rtsp_server.hpp"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "server/documents.hpp"
#include "zerohop/error.hpp"

namespace zerohop::server {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr const char* kPublisher = "publisher";

fs::path find_program() {
  if (const std::optional<fs::path> program = detail::find_program("mediamtx", ZEROHOP_MEDIAMTX)) {
    return *program;
  }
  throw Error("resource.library", "--serve-rtsp needs the program mediamtx, and there is none",
              "put it on the PATH; conda-forge has it");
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

/// A file in a folder that only its owner may look into. Both go with this object.
class SettingsFile {
 public:
  explicit SettingsFile(const RtspOptions& options) {
    std::string folder = fs::temp_directory_path() / "zerohop-XXXXXX";
    if (mkdtemp(folder.data()) == nullptr) {
      throw Error("io.unwritable", "cannot write MediaMTX's settings", "set TMPDIR to a folder");
    }
    path_ = fs::path(folder) / "mediamtx.yml";
    std::ofstream(path_) << settings_for(options);
  }

  ~SettingsFile() {
    std::error_code ignored;
    fs::remove_all(path_.parent_path(), ignored);
  }

  SettingsFile(const SettingsFile&) = delete;
  SettingsFile& operator=(const SettingsFile&) = delete;

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

void await_listener(const detail::ChildProcess& process, const Endpoint& listen) {
  const auto end = std::chrono::steady_clock::now() + 20s;
  while (process.said().find("listener opened") == std::string::npos) {
    if (process.await_end(10ms) || std::chrono::steady_clock::now() > end) {
      throw Error(
          "resource.port",
          fmt::format("MediaMTX does not serve on {} ({})", listen.text(), process.complaint()),
          "choose another place with --rtsp-listen");
    }
  }
}

}  // namespace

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
      const SettingsFile settings(options_);
      // Variables would override its settings.
      const detail::ChildProcess process({find_program(), settings.path()}, {});
      await_listener(process, options_.listen);
      if (std::exchange(is_first, false)) {
        first_start_.set_value();
      }
      while (!stop.stop_requested() && !process.await_end(100ms)) {
      }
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
