#include "doctor.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "json_text.hpp"
#include "terminal.hpp"
#include "zerohop/system.hpp"

namespace zerohop::cli {
namespace {

constexpr double kGibibyte = 1 << 30;

struct Section {
  const char* title;
  const char* key;
  std::vector<Component> SystemInfo::* components;
};

constexpr std::array kSections{Section{"Libraries", "libraries", &SystemInfo::libraries},
                               Section{"Decoders", "decoders", &SystemInfo::decoders},
                               Section{"Encoders", "encoders", &SystemInfo::encoders},
                               Section{"Back ends", "backends", &SystemInfo::backends}};

std::string capability_of(const GpuInfo& gpu) {
  return fmt::format("{}.{}", gpu.capability_major, gpu.capability_minor);
}

std::string as_json(const SystemInfo& system) {
  Json json{{"gpus", Json::array()}};
  for (const GpuInfo& gpu : system.gpus) {
    json["gpus"].push_back({{"device", to_string(gpu.device)},
                            {"name", gpu.name},
                            {"capability", capability_of(gpu)},
                            {"memory_bytes", gpu.memory_bytes}});
  }
  for (const Section& section : kSections) {
    for (const Component& component : system.*section.components) {
      json[section.key][component.name] = {
          {"available", component.available},
          {"detail", component.detail},
          {"remedy", component.available ? Json() : Json(component.remedy)}};
    }
  }
  return json_text(json);
}

/// Numbers each remedy once, since one often cures many things.
class Remedies {
 public:
  std::ptrdiff_t number_of(const std::string& remedy) {
    if (std::ranges::find(remedies_, remedy) == remedies_.end()) {
      remedies_.push_back(remedy);
    }
    return std::ranges::find(remedies_, remedy) - remedies_.begin() + 1;
  }

  std::string text() const {
    std::string text = remedies_.empty() ? "" : "\nTo get what is missing\n";
    for (std::size_t index = 0; index < remedies_.size(); ++index) {
      text += fmt::format("  [{}] {}\n", index + 1, printable(remedies_[index]));
    }
    return text;
  }

 private:
  std::vector<std::string> remedies_;
};

std::string as_text(const SystemInfo& system) {
  std::string text = system.gpus.empty() ? "GPUs\n  none\n" : "GPUs\n";
  const auto row = [&text](std::string_view name, std::string_view value) {
    text += fmt::format("  {:<18}{}\n", name, printable(value));
  };
  for (const GpuInfo& gpu : system.gpus) {
    row(to_string(gpu.device),
        fmt::format("{}, capability {}, {:.1f} GiB", gpu.name, capability_of(gpu),
                    static_cast<double>(gpu.memory_bytes) / kGibibyte));
  }
  Remedies remedies;
  for (const Section& section : kSections) {
    text += fmt::format("\n{}\n", section.title);
    for (const Component& component : system.*section.components) {
      row(component.name, component.available ? component.detail
                                              : fmt::format("missing: {} [{}]", component.detail,
                                                            remedies.number_of(component.remedy)));
    }
  }
  return text + remedies.text();
}

}  // namespace

void doctor(bool json) {
  const SystemInfo system = system_info();
  print(json ? as_json(system) : as_text(system));
}

}  // namespace zerohop::cli
