// What the runtime itself costs for each sample at each node, as nodes and streams multiply.

#include <cstdint>
#include <cstdio>
#include <memory>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <sys/resource.h>

#include "zerohop/zerohop.hpp"

namespace zerohop {
namespace {

constexpr double kMostMicroseconds = 10;
constexpr std::int64_t kVisits = 2'000'000;

/// Empty samples, from each stream in turn.
class EmptySamples final : public Node {
 public:
  EmptySamples(int streams, std::int64_t samples) : stream_count_(streams), samples_(samples) {}

  Contract contract() const override { return {.role = Role::Source}; }

  void open(NodeContext& context) override {
    while (std::ssize(streams_) < stream_count_) {
      streams_.push_back(context.add_stream({}));
    }
  }

  void process(std::span<Sample> /*batch*/, NodeContext& context) override {
    for (int count = 0; count < context.batch_size() && next_ < samples_; ++count, ++next_) {
      context.emit(Sample(streams_[next_ % stream_count_], next_ / stream_count_, 0, {1, 1}));
    }
    if (next_ == samples_) {
      context.finish();
    }
  }

 private:
  int stream_count_;
  std::int64_t samples_;
  std::int64_t next_ = 0;
  std::vector<std::shared_ptr<const Stream>> streams_;
};

double processor_seconds() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  const auto seconds = [](timeval time) {
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
  };
  return seconds(usage.ru_utime) + seconds(usage.ru_stime);
}

/// Processor time, over all threads, so that more cores do not flatter it.
double microseconds_a_visit(int nodes, int streams, int batch) {
  const std::int64_t samples = kVisits / nodes / (batch == 1 ? 4 : 1);
  Graph graph;
  graph.add(EmptySamples(streams, samples));
  for (int node = 0; node < nodes; ++node) {
    graph.add({}, [](Sample& /*sample*/) {});
  }
  const double before = processor_seconds();
  graph.build({.device = Device::cpu(), .batch = batch}).wait();
  return 1e6 * (processor_seconds() - before) / static_cast<double>(samples * nodes);
}

bool measure() {
  bool within_target = true;
  fmt::print("Microseconds of processor time for each sample at each node\n");
  fmt::print("{:>6} {:>8} {:>9} {:>9}\n", "nodes", "streams", "batch 1", "batch 16");
  for (const auto& [nodes, streams] :
       {std::pair{10, 1}, {100, 1}, {1000, 1}, {10, 100}, {10, 1000}}) {
    const double single = microseconds_a_visit(nodes, streams, 1);
    const double batched = microseconds_a_visit(nodes, streams, 16);
    fmt::print("{:>6} {:>8} {:>9.2f} {:>9.2f}\n", nodes, streams, single, batched);
    within_target &= single < kMostMicroseconds && batched < kMostMicroseconds;
  }
  fmt::print("{} under {} us\n", within_target ? "pass" : "FAIL", kMostMicroseconds);
  return within_target;
}

}  // namespace
}  // namespace zerohop

int main() try { return zerohop::measure() ? 0 : 1; } catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
