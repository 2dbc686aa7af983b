#include "interrupt.hpp"

#include <atomic>
#include <csignal>
#include <cstdint>
#include <ctime>

namespace zerohop::cli {
namespace {

// Supervisors such as `timeout` send one request twice, to the process and to its group.
constexpr std::int64_t kSameRequestMs = 1000;

std::atomic<int> first_signal = 0;
std::atomic<std::int64_t> first_signal_ms = 0;

void on_signal(int number) {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  const std::int64_t now_ms = now.tv_sec * 1000 + now.tv_nsec / 1000000;
  if (first_signal == 0) {
    first_signal_ms = now_ms;
    first_signal = number;
  } else if (now_ms - first_signal_ms > kSameRequestMs) {
    std::signal(number, SIG_DFL);
    std::raise(number);
  }
}

}  // namespace

void catch_interrupts() {
  struct sigaction action{};
  action.sa_handler = on_signal;
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
}

int interrupting_signal() {
  return first_signal;
}

int interrupted_status() {
  constexpr int kKilledBySignal = 128;
  return first_signal != 0 ? kKilledBySignal + first_signal : 0;
}

void exit_if_interrupted() {
  if (first_signal != 0) {
    throw Exit{interrupted_status()};
  }
}

}  // namespace zerohop::cli
