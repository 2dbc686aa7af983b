#include "engine/openvino/model_cache.hpp"

#include "core/digest.hpp"
#include "core/files.hpp"

// The file is a seal and then the model. OpenVINO checks little of what it imports.

namespace zerohop::vino {
namespace {

std::string seal_of(const std::string& key, std::string_view model) {
  return digest(key + digest(model));
}

}  // namespace

std::string CacheEntry::load() const {
  std::string model;
  try {
    model = read_file(path);
  } catch (const Error&) {
    return {};
  }
  const std::string seal = model.substr(0, digest("").size());
  model.erase(0, seal.size());
  if (seal != seal_of(key, model)) {
    return {};
  }
  return model;
}

void CacheEntry::save(std::string_view model) const {
  write_file_atomically(path, seal_of(key, model).append(model));
}

}  // namespace zerohop::vino
