#include "core/implementations.hpp"

#include <map>
#include <mutex>
#include <utility>

#include <fmt/format.h>

#include "core/invariant.hpp"

namespace zerohop {
namespace {

struct Registry {
  std::mutex mutex;
  std::map<std::pair<std::type_index, DeviceKind>, ErasedFactory> factories;
};

Registry& registry() {
  static Registry instance;
  return instance;
}

}  // namespace

void add_implementation(std::type_index operation, DeviceKind kind, ErasedFactory factory) {
  const std::scoped_lock lock(registry().mutex);
  registry().factories[{operation, kind}] = factory;
}

ErasedFactory find_implementation(std::type_index operation, DeviceKind kind) {
  const std::scoped_lock lock(registry().mutex);
  const auto found = registry().factories.find({operation, kind});
  if (found == registry().factories.end()) {
    throw internal_error(
        fmt::format("{} has no implementation on {}", operation.name(), to_string(Device{kind})));
  }
  return found->second;
}

}  // namespace zerohop
