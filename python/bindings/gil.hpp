#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <memory>
#include <optional>

#include <nanobind/nanobind.h>

// The library's threads take the GIL only to call a Python node. So they never wait for it while
// they hold one of the library's locks, and Python's work never slows a run of built-in nodes.

namespace zerohop::python {

namespace nb = nanobind;

/// While one lives, other Python threads run.
class WithoutGil {
 public:
  WithoutGil() : state_(PyEval_SaveThread()) {}
  ~WithoutGil();
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;

 private:
  PyThreadState* state_;
};

/// For the library to call Python under.
class WithGil {
 public:
  WithGil();
  ~WithGil();
  WithGil(const WithGil&) = delete;
  WithGil& operator=(const WithGil&) = delete;

  /// The library is waiting for this thread's Python code to return.
  static bool is_active();

 private:
  PyGILState_STATE state_;
};

template <class Work>
auto without_gil(const Work& work) {
  const WithoutGil released;
  return work();
}

/// Has `release(thing)` called soon, under the GIL. Any thread may call it, and it never waits.
void release_later(void (*release)(void*), void* thing);

/// A Python object that any thread may copy and drop.
class Held {
 public:
  explicit Held(nb::object object);
  nb::handle get() const { return object_.get(); }

 private:
  std::shared_ptr<PyObject> object_;
};

/// Throws what a signal handler raises, such as KeyboardInterrupt.
void check_signals();

/// Long work then heeds Ctrl-C too.
template <class Progress>
void heed_signals(std::function<void(Progress)>& callback) {
  callback = [own = std::move(callback)](Progress progress) {
    const nb::gil_scoped_acquire gil;
    check_signals();
    if (own) {
      own(progress);
    }
  };
}

/// Calls `attempt(patience)` until that returns true or the seconds are up, and heeds Ctrl-C
/// between calls.
template <class Attempt>
void keep_trying(std::optional<double> seconds, const Attempt& attempt) {
  using Duration = std::chrono::duration<double>;
  constexpr Duration kLongestWait(0.05);
  const auto start = std::chrono::steady_clock::now();
  for (bool is_done = false; !is_done;) {
    check_signals();
    const Duration spent = std::chrono::steady_clock::now() - start;
    const Duration left = seconds ? Duration(*seconds) - spent : Duration::max();
    const auto patience = std::chrono::duration_cast<std::chrono::nanoseconds>(
        left > Duration::zero() ? std::min(left, kLongestWait) : Duration::zero());
    is_done = attempt(patience) || !(left > kLongestWait);
  }
}

/// Python is about to end. What the library drops from now on is left to the system.
void stop_releasing();

}  // namespace zerohop::python
