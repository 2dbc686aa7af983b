#include <string>

#include "harness.hpp"
#include "model/manifest.hpp"

namespace zerohop {
namespace {

std::string rewritten(const std::string& accepted) {
  try {
    return to_json(parse_manifest(accepted, "fuzz.tar.gz"));
  } catch (const Error& error) {
    throw internal_error("a manifest that was written does not open: " + error.cause());
  }
}

}  // namespace

void fuzz(std::string_view input) {
  const std::string written = to_json(parse_manifest(input, "fuzz.tar.gz"));
  ensure(rewritten(written) == written, "a manifest changes when it is written and read");
}

}  // namespace zerohop
