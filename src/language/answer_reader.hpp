#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "core/json_field.hpp"
#include "core/stopwatch.hpp"
#include "zerohop/language.hpp"

namespace zerohop {

/// Reads a chat completion as it comes: server-sent events, or one JSON object from a server that
/// does not stream. Its clock starts when it is made.
class AnswerReader {
 public:
  AnswerReader(std::string server, const ChatOptions& options);

  void take(std::string_view part);
  /// Each is called last. The first throws if the answer stops short.
  Answer finish();
  Answer cancel();

 private:
  void take_line(std::string_view line);
  void take_event(const Json& event);
  Answer with_rates();

  std::string server_;
  const ChatOptions& options_;
  Stopwatch clock_;
  Answer answer_;
  /// The line that has not ended yet, and the data of the event that has not.
  std::string line_;
  std::string data_;
  /// All that came, until it shows itself to be events.
  std::string whole_;
  bool has_events_ = false;
  bool has_ended_ = false;
  std::size_t bytes_ = 0;
  int pieces_ = 0;
  double last_piece_seconds_ = 0;
};

}  // namespace zerohop
