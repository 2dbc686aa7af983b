#pragma once

#include <cstdlib>
#include <initializer_list>
#include <string>

namespace zerohop {

/// The first of these variables of the environment that is not empty.
inline std::string first_set(std::initializer_list<const char*> names, const char* fallback = "") {
  for (const char* name : names) {
    if (const char* value = std::getenv(name); value != nullptr && *value != '\0') {
      return value;
    }
  }
  return fallback;
}

}  // namespace zerohop
