#include "hopper/turns.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace zerohop::testing {
namespace {

/// makecontext passes no pointer to its function.
thread_local Turns* current = nullptr;

}  // namespace

void require(bool holds, const char* fault) {
  if (!holds) {
    throw std::logic_error(fault);
  }
}

void Turns::enter() {
  try {
    current->running_->function();
  } catch (...) {
    current->failure_ = std::current_exception();
  }
  current->running_->has_ended = true;
}

void Turns::pause_until(std::function<bool()> condition) {
  running_->may_go = std::move(condition);
  swapcontext(&running_->context, &home_);
}

void Turns::take_a_turn(const std::vector<Fiber*>& ready) {
  require(!ready.empty() || !events_.empty(), "the threads are deadlocked");
  if (ready.empty() || (!events_.empty() && random_() % 4 == 0)) {
    std::swap(events_[random_() % events_.size()], events_.back());
    events_.back()();
    events_.pop_back();
    return;
  }
  // Long runs of one fiber let it get as far ahead as it can.
  if (std::ranges::count(ready, running_) == 0 || random_() % 8 == 0) {
    running_ = ready[random_() % ready.size()];
  }
  current = this;
  swapcontext(&home_, &running_->context);
  if (failure_) {
    std::rethrow_exception(failure_);
  }
}

void Turns::run(const std::vector<Action>& functions) {
  std::vector<Fiber> fibers(functions.size());
  for (std::size_t index = 0; index < fibers.size(); ++index) {
    Fiber& fiber = fibers[index];
    fiber.function = functions[index];
    getcontext(&fiber.context);
    fiber.context.uc_stack = {.ss_sp = fiber.stack.data(), .ss_size = fiber.stack.size()};
    fiber.context.uc_link = &home_;
    makecontext(&fiber.context, enter, 0);
  }

  while (!std::ranges::all_of(fibers, &Fiber::has_ended)) {
    std::vector<Fiber*> ready;
    for (Fiber& fiber : fibers) {
      if (!fiber.has_ended && fiber.may_go()) {
        ready.push_back(&fiber);
      }
    }
    take_a_turn(ready);
  }
  require(events_.empty(), "something was still under way when all had ended");
}

}  // namespace zerohop::testing
