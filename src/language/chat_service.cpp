#include "language/chat_service.hpp"

#include <cmath>
#include <utility>

#include <nlohmann/json.hpp>

#include "core/address.hpp"
#include "core/files.hpp"
#include "core/options.hpp"
#include "core/pool.hpp"
#include "core/variables.hpp"
#include "language/answer_reader.hpp"
#include "language/replies.hpp"

namespace zerohop {
namespace {

constexpr const char* kRoute = "/chat/completions";
constexpr int kMostTokens = 1 << 24;

constexpr Words<Speaker, 3> kRoles{
    {{"system", Speaker::System}, {"user", Speaker::User}, {"assistant", Speaker::Assistant}}};

std::string base64(std::string_view bytes) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (std::size_t first = 0; first < bytes.size(); first += 3) {
    const std::string_view three = bytes.substr(first, 3);
    unsigned bits = 0;
    for (std::size_t index = 0; index < 3; ++index) {
      bits = bits << 8 | (index < three.size() ? static_cast<unsigned char>(three[index]) : 0U);
    }
    for (std::size_t index = 0; index < 4; ++index) {
      text += index <= three.size() ? kDigits[bits >> (18 - 6 * index) & 63] : '=';
    }
  }
  return text;
}

Json content_of(const Turn& turn) {
  // Not every server takes a list.
  if (turn.jpegs.empty()) {
    return turn.text;
  }
  Json parts = Json::array();
  for (const std::string& jpeg : turn.jpegs) {
    const Json image{{"url", "data:image/jpeg;base64," + base64(jpeg)}};
    parts.push_back({{"type", "image_url"}, {"image_url", image}});
  }
  parts.push_back({{"type", "text"}, {"text", turn.text}});
  return parts;
}

std::string body_of(std::span<const Turn> turns, const std::string& model,
                    const ChatOptions& options) {
  require_within<std::size_t>("the number of messages", turns.size(), 1, 1 << 20);
  require_within("the most tokens", options.max_tokens, 1, kMostTokens);
  require_within("the temperature", options.temperature, 0.0F, 10.0F);
  Json body{{"stream", true},
            {"stream_options", {{"include_usage", true}}},
            {"max_tokens", options.max_tokens},
            {"temperature", shortest_json(options.temperature)}};
  if (!model.empty()) {
    body["model"] = model;
  }
  if (options.seed) {
    body["seed"] = *options.seed;
  }
  for (const Turn& turn : turns) {
    body["messages"].push_back(
        {{"role", word_for(turn.role, kRoles)}, {"content", content_of(turn)}});
  }
  return body.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string chat_url(const std::string& given) {
  Address address = Address::parse(given);
  if (address.scheme != "http" && address.scheme != "https") {
    throw address.error("is no language model's address", "use http:// or https://");
  }
  address.path.erase(address.path.find_last_not_of('/') + 1);
  if (!address.path.ends_with(kRoute)) {
    address.path.append(address.path.empty() ? "/v1" : "").append(kRoute);
  }
  return address.secret_text();
}

}  // namespace

ChatService::ChatService(std::string name, LanguageModelOptions options, Files files)
    : name_(std::move(name)), options_(std::move(options)), files_(std::move(files)) {
  require_within("the timeout in seconds", options_.timeout_seconds, 1.0, 86400.0);
  require_within("the context's tokens", options_.context, 16, kMostTokens);
  if (files_.model.empty()) {
    url_ = chat_url(name_);
    key_ = options_.api_key.empty() ? first_set({"ZEROHOP_API_KEY"}) : options_.api_key;
    return;
  }
  require_magic(files_.model, "GGUF", "a GGUF file");
  std::vector<std::string> arguments{"--ctx-size", std::to_string(options_.context), "--no-webui"};
  if (!files_.projector.empty()) {
    require_magic(files_.projector, "GGUF", "a GGUF file");
    arguments.insert(arguments.end(), {"--mmproj", std::filesystem::absolute(files_.projector)});
  }
  // Other users of this machine, and pages in its browsers, can reach loopback too.
  key_ = detail::random_secret();
  server_ = std::make_unique<LocalServer>(
      LocalServer::Config{.program = kLlamaServer,
                          .model = files_.model,
                          .arguments = arguments,
                          .variables = {"LLAMA_API_KEY=" + key_},
                          .timeout_seconds = options_.timeout_seconds});
}

void ChatService::require_sight() const {
  if (server_ && files_.projector.empty()) {
    throw Error("misconfig.option",
                fmt::format("{} has no projector, and so cannot see images", quoted(files_.model)),
                "give the model's mmproj file as its projector");
  }
}

Answer ChatService::chat(std::span<const Turn> turns, const ChatOptions& options) {
  if (std::ranges::any_of(turns, [](const Turn& turn) { return !turn.jpegs.empty(); })) {
    require_sight();
  }
  const std::string body = body_of(turns, options_.name, options);
  const std::string server = server_ ? kLlamaServer.name : "the server at " + http::host_of(url_);
  std::optional<AnswerReader> reader;
  try {
    const http::Request request{
        .url = server_ ? server_->url(options.stop) + "/v1" + kRoute : url_,
        .content_type = "application/json",
        .body = body,
        .token = key_,
        .timeout_seconds = static_cast<int>(std::ceil(options_.timeout_seconds)),
        .stop = options.stop};
    AnswerReader& reading = reader.emplace(server, options);
    const auto take = [&](std::string_view part, std::int64_t /*total*/) { reading.take(part); };
    require_success(http::exchange(request, take), server);
    return reading.finish();
  } catch (const Cancelled&) {
    return reader ? reader->cancel() : Answer{.ending = ChatEnding::Cancelled};
  }
}

}  // namespace zerohop
