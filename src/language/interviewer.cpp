#include "language/interviewer.hpp"

#include <utility>

#include "core/back_off.hpp"
#include "core/invariant.hpp"
#include "core/trimmed.hpp"

namespace zerohop {
namespace {

constexpr std::size_t kMostWaitingBytes = std::size_t{64} << 20;
/// For a server that cannot be reached. One that refuses a question would refuse it again.
constexpr int kMostAttempts = 3;

}  // namespace

Interviewer::Interviewer(std::shared_ptr<ChatService> service, DescribeOptions options,
                         std::function<void(const Error&)> on_failure)
    : service_(std::move(service)),
      options_(std::move(options)),
      on_failure_(std::move(on_failure)),
      stats_{.target = without_passwords(service_->name())},
      thread_([this](const std::stop_token& stop) { work(stop); }) {}

bool Interviewer::claim_room() {
  const std::scoped_lock lock(mutex_);
  const bool has_room =
      std::ssize(waiting_) < options_.max_waiting && waiting_bytes_ < kMostWaitingBytes;
  stats_.lost += has_room ? 0 : 1;
  return has_room;
}

void Interviewer::ask(Question question) {
  const std::scoped_lock lock(mutex_);
  waiting_bytes_ += question.jpeg.size();
  waiting_.push_back(std::move(question));
  changed_.notify_all();
}

void Interviewer::await_answers(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  const std::int64_t before = failures_;
  changed_.wait(lock, stop, [&] { return waiting_.empty() || failures_ > before; });
}

std::vector<Description> Interviewer::take_answers() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(answers_, {});
}

void Interviewer::dismiss() {
  thread_ = {};
  const std::scoped_lock lock(mutex_);
  stats_.lost += std::ssize(waiting_);
  waiting_.clear();
}

DeliveryStats Interviewer::stats() const {
  const std::scoped_lock lock(mutex_);
  DeliveryStats stats = stats_;
  stats.waiting = std::ssize(waiting_);
  return stats;
}

std::optional<Error> Interviewer::last_failure() const {
  const std::scoped_lock lock(mutex_);
  return last_failure_;
}

void Interviewer::work(const std::stop_token& stop) {
  BackOff back_off;
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [this] { return !waiting_.empty(); }) &&
         !stop.stop_requested()) {
    // Other threads only append, which moves no question.
    const Question& question = waiting_.front();
    lock.unlock();
    try_next(question, stop) ? back_off.reset() : void(back_off.pause(stop));
    lock.lock();
  }
}

bool Interviewer::try_next(const Question& question, const std::stop_token& stop) {
  std::optional<Error> failure;
  Answer answer;
  try {
    const Turn turn{.text = options_.prompt, .jpegs = {question.jpeg}};
    answer = service_->chat({&turn, 1}, {.max_tokens = options_.max_tokens, .stop = stop});
  } catch (const Error& error) {
    failure = error;
  } catch (const std::exception& error) {
    failure = internal_error(error.what());
  }
  if (answer.ending == ChatEnding::Cancelled) {
    return false;
  }
  if (failure) {
    on_failure_(*failure);
  }

  const std::scoped_lock lock(mutex_);
  stats_.is_connected = !failure;
  stats_.problem = failure ? failure->cause() : "";
  if (!failure) {
    for (const Description& about : question.about) {
      answers_.emplace_back(about).text = trimmed(answer.text);
    }
    ++stats_.sent;
    drop_next();
  } else {
    last_failure_ = failure;
    ++failures_;
    if (failure->code() != "io.network" || ++attempts_ == kMostAttempts) {
      ++stats_.lost;
      drop_next();
    }
  }
  changed_.notify_all();
  return !failure;
}

void Interviewer::drop_next() {
  waiting_bytes_ -= waiting_.front().jpeg.size();
  waiting_.pop_front();
  attempts_ = 0;
}

}  // namespace zerohop
