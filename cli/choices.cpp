#include "choices.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace zerohop::cli {

std::vector<std::string> lines_of(std::vector<Choice> choices) {
  const auto topic = [](const Choice& choice) {
    return choice.subject.substr(0, choice.subject.find(" for "));
  };
  std::vector<std::string> lines;
  while (!choices.empty()) {
    const Choice first = choices.front();
    std::erase_if(choices, [&](const Choice& other) {
      return topic(other) == topic(first) && other.choice == first.choice &&
             other.detail == first.detail;
    });
    const std::string detail = first.detail.empty() ? "" : " (" + first.detail + ")";
    lines.push_back(fmt::format("  {:<13} {}{}", topic(first), first.choice, detail));
  }
  return lines;
}

nlohmann::ordered_json choices_json(const std::vector<Choice>& choices) {
  nlohmann::ordered_json list = nlohmann::ordered_json::array();
  for (const Choice& choice : choices) {
    list.push_back(
        {{"subject", choice.subject}, {"choice", choice.choice}, {"detail", choice.detail}});
  }
  return list;
}

}  // namespace zerohop::cli
