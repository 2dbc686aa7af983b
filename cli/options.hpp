#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <utility>
#include <vector>

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "job.hpp"

// The options that several commands take.

namespace zerohop::cli {

/// Reads `N` or `WxH`.
Size parse_size(const std::string& text);

inline constexpr std::array<std::pair<const char*, Backend>, 5> kBackends{
    {{"auto", Backend::Auto},
     {"native", Backend::Native},
     {"onnxruntime", Backend::OnnxRuntime},
     {"openvino", Backend::OpenVino},
     {"tensorrt", Backend::TensorRt}}};

CLI::Option* add_model_option(CLI::App& command, std::filesystem::path& model);
void add_labels_option(CLI::App& command, std::optional<std::filesystem::path>& file);
/// Its help shows the value that `confidence` has now as the default.
void add_confidence_option(CLI::App& command, float& confidence);
/// Those that, with the confidence, choose objects among the candidates.
void add_selection_options(CLI::App& command, ModelOptions& options);
void add_backend_option(CLI::App& command, ModelOptions& options);
void add_decode_option(CLI::App& command, DecodeMode& decode);
CLI::Option* add_batch_option(CLI::App& command, std::optional<int>& batch);
void add_size_option(CLI::App& command, ModelOptions& options);
void add_precision_option(CLI::App& command, ModelOptions& options);
void add_cache_option(CLI::App& command, ModelOptions& options);

/// `device` is a Device, or optional Devices.
template <class Target>
CLI::Option* add_device_option(CLI::App& command, Target& device) {
  constexpr bool kIsOne = std::is_same_v<Target, Device>;
  using Parsed = std::conditional_t<kIsOne, Device, Devices>;
  const std::string several = kIsOne ? "" : ". cuda:0,cuda:1 or cuda:all shares out the streams";
  return command
      .add_option_function<std::string>(
          "--device", [&device](const std::string& text) { device = Parsed::parse(text); },
          "Where to compute; auto takes a GPU if there is one" + several)
      ->option_text("auto|cpu|cuda[:N]");
}

template <class Value>
using Choices = std::vector<std::pair<std::string, Value>>;

template <class Value>
CLI::Option* add_choice(CLI::App& command, const std::string& flag, Value& target,
                        const Choices<Value>& choices, const std::string& help) {
  std::vector<std::string> names;
  for (const auto& choice : choices) {
    names.push_back(choice.first);
  }
  const std::string listed = fmt::format("{}", fmt::join(names, "|"));
  const auto choose = [=, &target](const std::string& name) {
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) {
      throw usage_error(fmt::format("{} cannot be '{}'", flag, name), "use one of " + listed);
    }
    target = choices[found - names.begin()].second;
  };
  return command.add_option_function<std::string>(flag, choose, help)->option_text(listed);
}

}  // namespace zerohop::cli
