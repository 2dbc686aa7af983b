#include "model/hub/environment.hpp"

#include <algorithm>
#include <charconv>

#include "core/lower_case.hpp"
#include "core/trimmed.hpp"
#include "core/variables.hpp"

namespace zerohop::hub {
namespace {

constexpr int kUsualTimeoutSeconds = 60;
constexpr int kLongestTimeoutSeconds = 24 * 60 * 60;

bool is_true(std::string_view given) {
  const std::string text = lower_case(given);
  return text == "1" || text == "on" || text == "yes" || text == "true";
}

int seconds_in(const std::string& text) {
  int seconds = 0;
  std::from_chars(text.data(), text.data() + text.size(), seconds);
  return seconds > 0 ? std::min(seconds, kLongestTimeoutSeconds) : kUsualTimeoutSeconds;
}

}  // namespace

Environment Environment::read() {
  std::string endpoint = first_set({"HF_ENDPOINT"}, "https://huggingface.co");
  endpoint.erase(endpoint.find_last_not_of('/') + 1);
  return {.endpoint = endpoint,
          .token = std::string(trimmed(first_set({"HF_TOKEN"}))),
          .offline = is_true(first_set({"HF_HUB_OFFLINE"})),
          .timeout_seconds = seconds_in(first_set({"HF_HUB_DOWNLOAD_TIMEOUT"}))};
}

}  // namespace zerohop::hub
