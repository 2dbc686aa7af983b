#include "language/answer_reader.hpp"

#include <utility>

#include <nlohmann/json.hpp>

#include "core/pool.hpp"
#include "language/replies.hpp"

namespace zerohop {
namespace {

constexpr std::size_t kMostBytes = std::size_t{64} << 20;

}  // namespace

AnswerReader::AnswerReader(std::string server, const ChatOptions& options)
    : server_(std::move(server)), options_(options) {}

void AnswerReader::take(std::string_view part) {
  bytes_ += part.size();
  if (bytes_ > kMostBytes) {
    throw bad_reply(server_, "sent an answer of over 64 MiB");
  }
  whole_ += has_events_ ? "" : part;
  for (std::size_t end = 0; (end = part.find('\n')) != std::string_view::npos;) {
    line_ += part.substr(0, end);
    part.remove_prefix(end + 1);
    if (line_.ends_with('\r')) {
      line_.pop_back();
    }
    take_line(std::exchange(line_, {}));
  }
  line_ += part;
}

void AnswerReader::take_line(std::string_view line) {
  constexpr std::string_view kData = "data:";
  // Older versions of llama.cpp have a field of their own.
  constexpr std::string_view kError = "error:";
  if (line.starts_with(kData)) {
    has_events_ = true;
    data_ += line.substr(kData.size() + (line.starts_with("data: ") ? 1 : 0));
  } else if (line.starts_with(kError)) {
    data_.append(R"({"error":)").append(line.substr(kError.size())).append("}");
  } else if (line.empty() && !data_.empty()) {
    const std::string data = std::exchange(data_, {});
    has_ended_ |= data == "[DONE]";
    if (data != "[DONE]") {
      take_event(parse_reply(data, server_));
    }
  }
}

void AnswerReader::take_event(const Json& event) {
  // One read may bring many pieces.
  if (options_.stop.stop_requested()) {
    throw Cancelled();
  }
  const Json& piece =
      found_in(event, has_events_ ? "/choices/0/delta/content" : "/choices/0/message/content");
  if (const std::string text = piece.is_string() ? piece : ""; !text.empty()) {
    last_piece_seconds_ = clock_.seconds();
    if (pieces_++ == 0) {
      answer_.first_token_seconds = last_piece_seconds_;
    }
    answer_.text += text;
    if (options_.on_text) {
      options_.on_text(text);
    }
  }
  if (const Json& reason = found_in(event, "/choices/0/finish_reason"); reason.is_string()) {
    has_ended_ = true;
    answer_.ending = reason == "length" ? ChatEnding::Length : ChatEnding::Finished;
  }
  for (const auto& [place, count] : {std::pair{"/usage/prompt_tokens", &answer_.prompt_tokens},
                                     {"/usage/completion_tokens", &answer_.tokens}}) {
    if (const Json& given = found_in(event, place); given.is_number_unsigned()) {
      *count = given;
    }
  }
}

Answer AnswerReader::finish() {
  if (has_events_) {
    take("\n\n");
  } else {
    take_event(parse_reply(whole_, server_));
  }
  if (!has_ended_) {
    throw bad_reply(server_, "stopped before its answer had ended");
  }
  return with_rates();
}

Answer AnswerReader::cancel() {
  answer_.ending = ChatEnding::Cancelled;
  return with_rates();
}

Answer AnswerReader::with_rates() {
  answer_.tokens = answer_.tokens > 0 ? answer_.tokens : pieces_;
  const double seconds = last_piece_seconds_ - answer_.first_token_seconds;
  answer_.tokens_per_second = seconds > 0 ? (answer_.tokens - 1) / seconds : 0;
  return answer_;
}

}  // namespace zerohop
