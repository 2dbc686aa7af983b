#pragma once

#include <chrono>
#include <condition_variable>
#include <filesystem>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

// Shared by the library and its server. It is no part of the API, and may change.

namespace zerohop::detail {

/// The first that can be run: on the PATH, in the libexec/ of a release, or `fallback`.
std::optional<std::filesystem::path> find_program(const std::string& name,
                                                  const std::filesystem::path& fallback);

/// 128 random bits, as hexadecimal digits.
std::string random_secret();

/// A program that keeps nothing, and so is killed when this object goes or this process ends.
/// Ctrl-C does not reach it.
class ChildProcess {
 public:
  /// `command` starts with the program's path. `variables` are all its `NAME=value`.
  ChildProcess(std::vector<std::string> command, std::vector<std::string> variables);
  ~ChildProcess();
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;

  /// Waits no longer than `patience`. False means that it still runs.
  bool await_end(std::chrono::milliseconds patience = {}) const;
  /// The last few kilobytes that it has written.
  std::string said() const;
  /// The first line of those that tells of an error, or else the last.
  std::string complaint() const;

 private:
  void keep(const std::vector<std::string>& command, const std::vector<std::string>& variables);
  void note(std::string_view text);

  mutable std::mutex mutex_;
  mutable std::condition_variable changed_;
  /// 0 before it has started, and after it has ended.
  int id_ = 0;
  bool has_ended_ = false;
  std::string said_;
  /// The child dies with the thread that started it, so that is one of its own.
  std::thread keeper_;
};

}  // namespace zerohop::detail
