#pragma once

#include <algorithm>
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

void add_size_option(CLI::App& command, ModelOptions& options);
void add_precision_option(CLI::App& command, ModelOptions& options);
void add_cache_option(CLI::App& command, ModelOptions& options);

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
