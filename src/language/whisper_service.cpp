#include "language/whisper_service.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "core/cpu_device.hpp"
#include "core/files.hpp"
#include "core/nvidia_driver.hpp"
#include "language/replies.hpp"
#include "zerohop/speech_nodes.hpp"

namespace zerohop {
namespace {

/// It says nothing until it is done, and a large model on a small CPU takes minutes.
constexpr int kTimeoutSeconds = 3600;
/// Two lines of a subtitle.
constexpr const char* kLongestPhrase = "84";

void append_little_endian(std::string& out, std::uint32_t value, int bytes) {
  for (int byte = 0; byte < bytes; ++byte) {
    out += static_cast<char>(value >> (8 * byte));
  }
}

std::string wave_file(std::span<const float> sound) {
  const auto bytes = static_cast<std::uint32_t>(2 * sound.size());
  std::string file = "RIFF";
  append_little_endian(file, 36 + bytes, 4);
  file += "WAVEfmt ";
  // The header's size, PCM, the channels, two rates, and a sample's bytes and bits.
  for (const auto& [value, size] : {std::pair{16, 4},
                                    {1, 2},
                                    {1, 2},
                                    {nodes::kSoundRate, 4},
                                    {2 * nodes::kSoundRate, 4},
                                    {2, 2},
                                    {16, 2}}) {
    append_little_endian(file, value, size);
  }
  file += "data";
  append_little_endian(file, bytes, 4);
  for (const float level : sound) {
    const float bounded = std::isnan(level) ? 0 : std::clamp(level, -1.0F, 1.0F);
    append_little_endian(file, static_cast<std::uint32_t>(std::lround(bounded * 32767)), 2);
  }
  return file;
}

LocalServer::Config server_for(const std::filesystem::path& model, const std::string& language,
                               bool translates) {
  constexpr int kMostThreads = 8;
  constexpr std::int32_t kEnglishWords = 51864;
  const std::string start = require_magic(model, "lmgg", "a Whisper model in whisper.cpp's format");
  std::int32_t words = 0;
  std::memcpy(&words, start.data() + 4, sizeof(words));
  const bool is_english = language == "auto" || language == "en" || language == "english";
  // The server would go on in English, and say nothing.
  if (words == kEnglishWords && (translates || !is_english)) {
    throw Error("misconfig.option", fmt::format("{} knows only English", quoted(model)),
                "use a model without .en in its name");
  }
  // It takes no key, so its paths are the secret.
  const std::string root = "/" + detail::random_secret();
  std::vector<std::string> arguments{
      "--language",     language,
      "--request-path", root,
      "--public",       "/dev/null",
      "--threads",      std::to_string(std::min(available_cores(), kMostThreads))};
  // On a CPU that doubles its time.
  if (gpus_if_any().empty()) {
    arguments.emplace_back("--no-flash-attn");
  }
  return {.program = kWhisperServer,
          .model = model,
          .arguments = arguments,
          .root = root,
          .timeout_seconds = kTimeoutSeconds};
}

Speech speech_in(const Json& json) {
  const Json& language = found_in(json, "/language");
  const Json& segments = found_in(json, "/segments");
  if (!language.is_string() || !segments.is_array()) {
    throw bad_reply(kWhisperServer.name, "answered without a language and segments");
  }
  Speech speech{language};
  for (const Json& segment : segments) {
    const Json& text = found_in(segment, "/text");
    const Json& start = found_in(segment, "/start");
    const Json& end = found_in(segment, "/end");
    if (!text.is_string() || !start.is_number() || !end.is_number()) {
      throw bad_reply(kWhisperServer.name, "answered with a segment that lacks its text or times");
    }
    speech.phrases.push_back({start, end, text});
  }
  return speech;
}

}  // namespace

WhisperService::WhisperService(const std::filesystem::path& model, const std::string& language,
                               bool translates)
    : language_(language),
      translates_(translates),
      server_(server_for(model, language, translates)) {}

void WhisperService::start(const std::stop_token& stop) {
  try {
    server_.url(stop);
  } catch (const Error& error) {
    // Its version decides which there are.
    if (error.cause().find("unknown language") != std::string::npos) {
      throw Error("misconfig.option", fmt::format("Whisper knows no language '{}'", language_),
                  "use auto, a code such as de, or a name such as german");
    }
    throw;
  }
}

Speech WhisperService::transcribe(std::span<const float> sound, const std::string& language,
                                  const std::stop_token& stop) {
  const std::string boundary = detail::random_secret();
  std::string form;
  const auto add = [&](std::string_view name, std::string_view value, std::string_view more = "") {
    form += fmt::format("--{}\r\nContent-Disposition: form-data; name=\"{}\"{}\r\n\r\n{}\r\n",
                        boundary, name, more, value);
  };
  add("response_format", "verbose_json");
  add("language", language);
  add("translate", translates_ ? "true" : "false");
  add("max_len", kLongestPhrase);
  // The words of one stream must not steer those of the next.
  for (const char* const flag :
       {"no_context", "no_language_probabilities", "split_on_word", "suppress_nst"}) {
    add(flag, "true");
  }
  add("file", wave_file(sound), "; filename=\"sound.wav\"");
  form += fmt::format("--{}--\r\n", boundary);

  std::string text;
  const http::Request request{.url = server_.url(stop) + "/inference",
                              .content_type = "multipart/form-data; boundary=" + boundary,
                              .body = form,
                              .timeout_seconds = kTimeoutSeconds,
                              .stop = stop};
  const auto take = [&](std::string_view part, std::int64_t /*total*/) { text += part; };
  require_success(http::exchange(request, take), kWhisperServer.name);
  return speech_in(parse_reply(text, kWhisperServer.name));
}

}  // namespace zerohop
