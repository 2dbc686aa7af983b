// Builds and closes a pipeline file's run again and again in one process, and prints a JSON line
// after each run with what the process then holds. Every second run is closed in mid-stream.

#include <chrono>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <limits>
#include <string>

#include <fmt/format.h>
#include <malloc.h>

#include "zerohop/zerohop.hpp"

namespace {

std::ptrdiff_t count_entries(const char* folder) {
  return std::distance(std::filesystem::directory_iterator(folder), {});
}

/// Unlike getrusage's figure, it leaves out the process that started this one.
std::int64_t peak_kilobytes() {
  std::ifstream status("/proc/self/status");
  for (std::string key; status >> key && key != "VmHWM:";) {
    status.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
  }
  std::int64_t kilobytes = 0;
  status >> kilobytes;
  return kilobytes;
}

/// In use. What the C library keeps for later is left out.
std::int64_t heap_kilobytes() {
  const struct mallinfo heap = mallinfo();
  return (std::int64_t{heap.uordblks} + heap.hblkhd) / 1024;
}

std::int64_t run_once(const char* pipeline, bool to_the_end) {
  zerohop::Run run = zerohop::Graph::load(pipeline).build();
  for (bool has_ended = false; !has_ended && (to_the_end || run.stats().frames == 0);) {
    has_ended = run.wait(std::chrono::milliseconds(1));
  }
  return run.stats().frames;
}

}  // namespace

int main(int count, char** arguments) try {
  if (count != 3) {
    std::cerr << "usage: run_cycles PIPELINE.json RUNS\n";
    return 2;
  }
  for (int run = 0; run < std::stoi(arguments[2]); ++run) {
    const std::int64_t frames = run_once(arguments[1], run % 2 == 0);
    fmt::println(
        R"({{"frames":{},"peak_kilobytes":{},"heap_kilobytes":{},"threads":{},"descriptors":{}}})",
        frames, peak_kilobytes(), heap_kilobytes(), count_entries("/proc/self/task"),
        count_entries("/proc/self/fd"));
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
