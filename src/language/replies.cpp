#include "language/replies.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace zerohop {
namespace {

constexpr std::size_t kLongestQuote = 400;

/// Null for what is not JSON, or is nested beyond reason.
Json parsed(std::string_view text) {
  constexpr int kDeepest = 64;
  const auto is_shallow = [](int depth, Json::parse_event_t, Json&) { return depth < kDeepest; };
  Json json = Json::parse(text, is_shallow, /*allow_exceptions=*/false);
  return json.is_object() ? json : Json();
}

/// Each kind of server puts them in another place.
std::string words_in(std::string_view text) {
  const Json json = parsed(text);
  for (const char* const place : {"/error/message", "/error", "/message", "/detail"}) {
    if (const Json& words = found_in(json, place); words.is_string()) {
      return words.get<std::string>().substr(0, kLongestQuote);
    }
  }
  return std::string(text.substr(0, kLongestQuote));
}

}  // namespace

const Json& found_in(const Json& json, const char* pointer) {
  static const Json none;
  const Json::json_pointer place(pointer);
  return json.contains(place) ? json.at(place) : none;
}

Error bad_reply(const std::string& server, const std::string& fault) {
  return {"runtime.model_server", fmt::format("{} {}", server, fault),
          "check the model, its options and its server"};
}

void require_success(const http::Reply& reply, const std::string& server) {
  if (!reply.failure.empty()) {
    throw Error("io.network", fmt::format("{} did not answer in full ({})", server, reply.failure),
                "check that it runs, or allow a longer timeout");
  }
  if (reply.status == 401 || reply.status == 403) {
    // Its words may repeat the key.
    throw Error("io.denied",
                fmt::format("{} refused the key, with status {}", server, reply.status),
                "set ZEROHOP_API_KEY to one that it takes");
  }
  if (reply.status != http::kOk) {
    throw bad_reply(
        server, fmt::format("answered with status {} ({})", reply.status, words_in(reply.refusal)));
  }
}

Json parse_reply(std::string_view text, const std::string& server) {
  Json json = parsed(text);
  if (json.is_null()) {
    throw bad_reply(server, fmt::format("answered with no JSON object ({})", words_in(text)));
  }
  if (!found_in(json, "/error").is_null()) {
    throw bad_reply(server, fmt::format("failed ({})", words_in(text)));
  }
  return json;
}

}  // namespace zerohop
