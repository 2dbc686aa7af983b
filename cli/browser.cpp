#include "browser.hpp"

#include <array>
#include <cstdlib>
#include <thread>

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace zerohop::cli {

void open_in_browser(const std::string& url) {
  const char* const chosen = std::getenv("BROWSER");
  const bool has_desktop =
      std::getenv("DISPLAY") != nullptr || std::getenv("WAYLAND_DISPLAY") != nullptr;
  if (chosen == nullptr && !has_desktop) {
    return;
  }
  const std::array<const char*, 3> arguments{chosen != nullptr ? chosen : "xdg-open", url.c_str(),
                                             nullptr};
  // Standard output may carry results, and Ctrl-C is not meant for the browser.
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  for (const int file : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    posix_spawn_file_actions_addopen(&files, file, "/dev/null", O_RDWR, 0);
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  pid_t child = 0;
  if (posix_spawnp(&child, arguments[0], &files, &attributes,
                   const_cast<char* const*>(arguments.data()), environ) == 0) {
    std::thread([child] { waitpid(child, nullptr, 0); }).detach();
  }
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
}

}  // namespace zerohop::cli
