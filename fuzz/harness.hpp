#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "core/invariant.hpp"

// Each fuzzer is one source file that includes this and defines `fuzz`.

namespace zerohop {

/// Feeds a reader. It may refuse the input with an Error; anything else that is thrown, and
/// internal.bug, is a finding.
void fuzz(std::string_view input);

}  // namespace zerohop

// NOLINTNEXTLINE(readability-identifier-naming, misc-definitions-in-headers): libFuzzer's entry
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    zerohop::fuzz({reinterpret_cast<const char*>(data), size});
  } catch (const zerohop::Error& error) {
    if (error.code() == "internal.bug") {
      throw;
    }
  }
  return 0;
}
