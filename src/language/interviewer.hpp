#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "language/chat_service.hpp"
#include "zerohop/description.hpp"

namespace zerohop {

/// Puts one prompt to a model about picture after picture, on a thread of its own. Only
/// `await_answers` ever waits for the model.
class Interviewer {
 public:
  struct Question {
    /// Each gets the answer as its text.
    std::vector<Description> about;
    std::string jpeg;
  };

  /// `on_failure` is called on that thread.
  Interviewer(std::shared_ptr<ChatService> service, DescribeOptions options,
              std::function<void(const Error&)> on_failure);

  /// If there is none, the question that was meant counts as lost.
  bool claim_room();
  void ask(Question question);

  /// Until all have come, or the model fails.
  void await_answers(const std::stop_token& stop);
  std::vector<Description> take_answers();
  /// Cancels the question that is being asked. Those that still wait count as lost.
  void dismiss();

  DeliveryStats stats() const;
  std::optional<Error> last_failure() const;

 private:
  void work(const std::stop_token& stop);
  /// False after a failure.
  bool try_next(const Question& question, const std::stop_token& stop);
  void drop_next();

  std::shared_ptr<ChatService> service_;
  DescribeOptions options_;
  std::function<void(const Error&)> on_failure_;

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  /// The first is the one being asked.
  std::deque<Question> waiting_;
  std::size_t waiting_bytes_ = 0;
  int attempts_ = 0;
  std::vector<Description> answers_;
  DeliveryStats stats_;
  std::int64_t failures_ = 0;
  std::optional<Error> last_failure_;
  std::jthread thread_;
};

}  // namespace zerohop
