#include <array>
#include <mutex>
#include <ranges>
#include <utility>

#include "model/manifest.hpp"

namespace zerohop {
namespace {

// Dynamic axes can make one output fit several, so those that have more evidence come first.
constexpr std::array kFamilies{recognise_rtdetr,   recognise_end_to_end, recognise_yolov5,
                               recognise_yolov8,   recognise_yolox,      recognise_detr,
                               recognise_semantic, recognise_embedder,   recognise_classifier};

constexpr std::array kTrimmingFamilies{trim_ssd, trim_superpoint};

class UsersFamilies {
 public:
  void add(Family family) {
    const std::scoped_lock lock(mutex_);
    families_.push_back(std::move(family));
  }

  /// A copy, so that a family may open models of its own.
  std::vector<Family> all() const {
    const std::scoped_lock lock(mutex_);
    return families_;
  }

 private:
  mutable std::mutex mutex_;
  std::vector<Family> families_;
};

UsersFamilies& users_families() {
  static UsersFamilies families;
  return families;
}

}  // namespace

void register_family(Family family) {
  if (!family) {
    throw Error("misconfig.option", "a family has no function", "give it one");
  }
  users_families().add(std::move(family));
}

Layout recognise(const Evidence& evidence) {
  for (const auto& family : kFamilies) {
    if (std::optional<Layout> layout = family(evidence)) {
      return *layout;
    }
  }
  throw unknown_layout(evidence.file, evidence.outputs);
}

std::optional<Trimmed> adopt(const std::shared_ptr<const OnnxFile>& file) {
  const std::vector<Family> families = users_families().all();
  for (const Family& family : std::views::reverse(families)) {
    if (const std::optional<std::string> text =
            family({file->path, file->inputs, file->outputs, file->metadata, file->operators})) {
      return Trimmed{file, parse_manifest(*text, file->path)};
    }
  }
  for (const auto& trim : kTrimmingFamilies) {
    if (std::optional<Trimmed> trimmed = trim(file)) {
      return trimmed;
    }
  }
  return std::nullopt;
}

}  // namespace zerohop
