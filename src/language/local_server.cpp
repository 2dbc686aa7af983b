#include "language/local_server.hpp"

#include <fstream>
#include <utility>

#include <fmt/format.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/files.hpp"
#include "core/http.hpp"
#include "core/pool.hpp"
#include "core/scope_exit.hpp"
#include "core/stopwatch.hpp"

namespace zerohop {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::milliseconds kBetweenLooks(25);

/// Neither program can be handed a socket.
int free_port() {
  const int probe = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const ScopeExit closer([probe] { close(probe); });
  sockaddr_in place{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof(place);
  auto* const address = reinterpret_cast<sockaddr*>(&place);
  if (probe < 0 || bind(probe, address, size) != 0 || getsockname(probe, address, &size) != 0) {
    throw Error("resource.port", "no port on loopback is free for a model's server",
                "check that the loopback interface is up");
  }
  return ntohs(place.sin_port);
}

bool is_ready(const std::string& url, const std::stop_token& stop) {
  const http::Request request{.url = url + "/health", .timeout_seconds = 2, .stop = stop};
  return http::exchange(request, [](std::string_view, std::int64_t) {}).status == http::kOk;
}

}  // namespace

fs::path ServerProgram::find() const {
  if (const std::optional<fs::path> program = detail::find_program(name, {})) {
    return *program;
  }
  throw Error("resource.library", fmt::format("there is no program {}", name),
              fmt::format("put it on the PATH; conda-forge has it in {}, and in a checkout ./dev "
                          "extras installs it",
                          package));
}

LocalServer::LocalServer(Config config)
    : config_(std::move(config)), program_(config_.program.find()) {}

std::string LocalServer::url(const std::stop_token& stop) {
  std::unique_lock lock(mutex_, std::defer_lock);
  while (!lock.try_lock_for(kBetweenLooks)) {
    if (stop.stop_requested()) {
      throw Cancelled();
    }
  }
  if (!process_ || process_->await_end()) {
    start(stop);
  }
  return url_;
}

void LocalServer::start(const std::stop_token& stop) {
  const std::string port = std::to_string(free_port());
  std::vector<std::string> command{
      program_, "--model", fs::absolute(config_.model), "--host", "127.0.0.1", "--port", port};
  command.insert(command.end(), config_.arguments.begin(), config_.arguments.end());
  // The first of a name is the one that counts.
  std::vector<std::string> variables = config_.variables;
  for (char* const* variable = environ; *variable != nullptr; ++variable) {
    variables.emplace_back(*variable);
  }
  url_ = fmt::format("http://127.0.0.1:{}{}", port, config_.root);

  auto process = std::make_unique<detail::ChildProcess>(command, variables);
  for (const Stopwatch waited; !is_ready(url_, stop);) {
    if (process->await_end(kBetweenLooks)) {
      throw Error("model.unsupported",
                  fmt::format("{} did not start with {} ({})", config_.program.name,
                              quoted(config_.model), process->complaint()),
                  fmt::format("check the options, and that the file is whole and suits this "
                              "version of {}",
                              config_.program.package));
    }
    if (waited.seconds() > config_.timeout_seconds) {
      throw Error("runtime.model_server",
                  fmt::format("{} has not loaded {} after {} s", config_.program.name,
                              quoted(config_.model), config_.timeout_seconds),
                  "allow a longer timeout, or use a smaller model");
    }
  }
  process_ = std::move(process);
}

std::string require_magic(const fs::path& file, std::string_view magic, const char* format) {
  std::string start(8, '\0');
  std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
  if (!start.starts_with(magic)) {
    throw Error("model.invalid", fmt::format("{} is not {}", quoted(file), format),
                "download one, or convert the model; docs/language.md names some");
  }
  return start;
}

}  // namespace zerohop
