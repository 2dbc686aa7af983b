#pragma once

#include <exception>
#include <functional>
#include <random>
#include <vector>

#include <ucontext.h>

namespace zerohop::testing {

/// Throws std::logic_error.
void require(bool holds, const char* fault);

/// Runs functions as if they were threads, but one at a time, in an order that a seed chooses.
class Turns {
 public:
  using Action = std::function<void()>;

  explicit Turns(unsigned seed) : random_(seed) {}

  /// Returns when all have ended. It throws what they throw, and for a deadlock.
  void run(const std::vector<Action>& functions);

  /// From one of the functions. Others may run first, even if the condition holds already.
  void pause_until(std::function<bool()> condition);
  /// The action happens at some later turn, but before the last function has ended.
  void later(Action action) { events_.push_back(std::move(action)); }

 private:
  struct Fiber {
    Action function;
    std::function<bool()> may_go = [] { return true; };
    bool has_ended = false;
    std::vector<char> stack = std::vector<char>(1 << 18);
    ucontext_t context{};
  };

  static void enter();
  void take_a_turn(const std::vector<Fiber*>& ready);

  std::mt19937 random_;
  std::vector<Action> events_;
  Fiber* running_ = nullptr;
  std::exception_ptr failure_;
  ucontext_t home_{};
};

}  // namespace zerohop::testing
