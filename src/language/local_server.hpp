#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <vector>

#include "zerohop/detail/child_process.hpp"

namespace zerohop {

/// A program that serves a model over HTTP, and the conda-forge package that has it.
struct ServerProgram {
  const char* name;
  const char* package;

  /// Throws resource.library.
  std::filesystem::path find() const;
};

inline constexpr ServerProgram kLlamaServer{"llama-server", "llama.cpp"};
inline constexpr ServerProgram kWhisperServer{"whisper-server", "whisper.cpp"};

/// One of those on loopback. Being a process of its own, it costs nothing until it is used, may be
/// any build of any version, and takes nothing with it if it crashes. Any thread may use it.
class LocalServer {
 public:
  struct Config {
    ServerProgram program;
    std::filesystem::path model;
    std::vector<std::string> arguments;
    /// Beside this process's own.
    std::vector<std::string> variables;
    /// What all its paths start with.
    std::string root;
    /// For loading the model.
    double timeout_seconds = 0;
  };

  explicit LocalServer(Config config);

  /// With the root. It starts the server if that is not running, and waits until it is ready.
  std::string url(const std::stop_token& stop);

 private:
  void start(const std::stop_token& stop);

  Config config_;
  std::filesystem::path program_;
  std::timed_mutex mutex_;
  std::unique_ptr<detail::ChildProcess> process_;
  std::string url_;
};

/// The first bytes of a model's file. Throws model.invalid unless they start with `magic`.
std::string require_magic(const std::filesystem::path& file, std::string_view magic,
                          const char* format);

}  // namespace zerohop
