#include "model/hub/environment.hpp"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <initializer_list>

#include "core/lower_case.hpp"

namespace zerohop::hub {
namespace {

constexpr int kUsualTimeoutSeconds = 60;
constexpr int kLongestTimeoutSeconds = 24 * 60 * 60;

std::string first_set(std::initializer_list<const char*> names, const char* fallback = "") {
  for (const char* name : names) {
    if (const char* value = std::getenv(name); value != nullptr && *value != '\0') {
      return value;
    }
  }
  return fallback;
}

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
  // One that was read from a file often ends in a newline, which would end its header.
  std::string token = first_set({"HF_TOKEN"});
  std::erase_if(token, [](unsigned char c) { return c <= ' '; });
  return {.endpoint = endpoint,
          .token = token,
          .offline = is_true(first_set({"HF_HUB_OFFLINE"})),
          .timeout_seconds = seconds_in(first_set({"HF_HUB_DOWNLOAD_TIMEOUT"})),
          .certificate_file = first_set({"SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"}),
          .certificate_folder = first_set({"SSL_CERT_DIR"})};
}

}  // namespace zerohop::hub
