#include "zerohop/detail/child_process.hpp"

#include <array>
#include <cerrno>
#include <csignal>
#include <random>
#include <ranges>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/lower_case.hpp"
#include "core/shared_library.hpp"
#include "core/variables.hpp"

namespace zerohop::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostKept = 8192;

std::vector<char*> pointers_to(const std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (const std::string& text : texts) {
    pointers.push_back(const_cast<char*>(text.c_str()));
  }
  pointers.push_back(nullptr);
  return pointers;
}

/// All that it writes goes to `log`. Gives -1 on a failure.
pid_t launch(const std::vector<std::string>& command, const std::vector<std::string>& variables,
             int log) {
  const std::vector<char*> words = pointers_to(command);
  const std::vector<char*> environment = pointers_to(variables);
  const auto most_files = static_cast<int>(std::min(sysconf(_SC_OPEN_MAX), 1L << 16));
  const pid_t parent = getpid();
  const pid_t id = fork();
  if (id != 0) {
    return id;
  }
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // Ctrl-C must not reach it before the last frames have.
  setsid();
  dup2(log, STDOUT_FILENO);
  dup2(log, STDERR_FILENO);
  dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
  for (int file = STDERR_FILENO + 1; file < most_files; ++file) {
    close(file);
  }
  if (getppid() == parent) {
    execve(words[0], words.data(), environment.data());
  }
  constexpr std::string_view kFailure = "error: the program cannot be run\n";
  _exit(write(STDERR_FILENO, kFailure.data(), kFailure.size()) > 0 ? 126 : 127);
}

}  // namespace

std::optional<fs::path> find_program(const std::string& name, const fs::path& fallback) {
  std::vector<fs::path> places;
  const std::string path = first_set({"PATH"});
  for (const auto folder : std::views::split(path, ':')) {
    places.push_back(fs::path(folder.begin(), folder.end()) / name);
  }
  places.push_back((own_library_folder() / "../libexec" / name).lexically_normal());
  places.push_back(fallback);
  const auto found = std::ranges::find_if(places, [](const fs::path& place) {
    return place.is_absolute() && access(place.c_str(), X_OK) == 0;
  });
  return found == places.end() ? std::nullopt : std::optional(*found);
}

std::string random_secret() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

ChildProcess::ChildProcess(std::vector<std::string> command, std::vector<std::string> variables)
    : keeper_(&ChildProcess::keep, this, std::move(command), std::move(variables)) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return id_ != 0 || has_ended_; });
}

ChildProcess::~ChildProcess() {
  if (const std::scoped_lock lock(mutex_); id_ != 0) {
    // A wrapper's own children are in its group, which it may not have made yet.
    kill(-id_, SIGKILL);
    kill(id_, SIGKILL);
  }
  keeper_.join();
}

void ChildProcess::keep(const std::vector<std::string>& command,
                        const std::vector<std::string>& variables) {
  std::array<int, 2> ends{-1, -1};
  const pid_t id = pipe2(ends.data(), O_CLOEXEC) == 0 ? launch(command, variables, ends[1]) : -1;
  if (id < 0) {
    note("error: " + std::generic_category().message(errno));
  }
  close(ends[1]);
  std::unique_lock lock(mutex_);
  id_ = std::max(id, 0);
  changed_.notify_all();
  lock.unlock();

  std::array<char, 4096> part{};
  for (ssize_t count = 1; count > 0 || (count < 0 && errno == EINTR);) {
    count = read(ends[0], part.data(), part.size());
    note({part.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0))});
  }
  close(ends[0]);
  // Its number stays its own until it is waited for, so the destructor kills no other.
  lock.lock();
  if (id > 0) {
    kill(id, SIGKILL);
    while (waitpid(id, nullptr, 0) < 0 && errno == EINTR) {
    }
  }
  id_ = 0;
  has_ended_ = true;
  changed_.notify_all();
}

void ChildProcess::note(std::string_view text) {
  const std::scoped_lock lock(mutex_);
  said_ += text;
  said_.erase(0, said_.size() - std::min(said_.size(), kMostKept));
}

bool ChildProcess::await_end(std::chrono::milliseconds patience) const {
  std::unique_lock lock(mutex_);
  return changed_.wait_for(lock, patience, [this] { return has_ended_; });
}

std::string ChildProcess::said() const {
  const std::scoped_lock lock(mutex_);
  return said_;
}

std::string ChildProcess::complaint() const {
  const std::string all = said();
  std::string last = "it said nothing";
  for (const auto letters : std::views::split(all, '\n')) {
    std::string line(letters.begin(), letters.end());
    if (lower_case(line).find("error") != std::string::npos) {
      return line;
    }
    last = line.empty() ? last : line;
  }
  return last;
}

}  // namespace zerohop::detail
