#pragma once

#include <string>

namespace zerohop::hub {

/// What Hugging Face's own clients read from the environment, so that one set-up serves both.
struct Environment {
  /// Without a closing slash.
  std::string endpoint;
  std::string token;
  bool offline = false;
  /// How long a server may stay silent.
  int timeout_seconds = 0;

  static Environment read();
};

}  // namespace zerohop::hub
