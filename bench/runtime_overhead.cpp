// What the runtime itself costs for each sample at each node, as nodes and streams multiply.

#include <array>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <string>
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

struct Case {
  int nodes = 10;
  int streams = 1;
  /// The nodes form diamonds of two branches and a join, and not a chain.
  bool has_joins = false;
  bool is_traced = false;
};

Graph graph_for(const Case& shape, std::int64_t samples) {
  const Graph nothing({}, [](Sample& /*sample*/) {});
  Graph graph = EmptySamples(shape.streams, samples);
  for (int node = 0; node < shape.nodes; node += shape.has_joins ? 3 : 1) {
    if (!shape.has_joins) {
      graph.add(nothing);
      continue;
    }
    const std::string fork = graph.nodes().back().name;
    const std::string left = fmt::format("left{}", node);
    const std::string right = fmt::format("right{}", node);
    const std::string join = fmt::format("join{}", node);
    graph.add(left, nothing).insert(right, nothing).connect(fork, right);
    graph.add(join, nodes::Join()).connect(left, join);
  }
  return graph;
}

/// Processor time, over all threads, so that more cores do not flatter it. Start-up is included.
double microseconds_a_visit(const Case& shape, int batch) {
  const std::int64_t samples = kVisits / shape.nodes / (batch == 1 ? 4 : 1);
  const Graph graph = graph_for(shape, samples);
  const RunOptions options{
      .device = Device::cpu(), .batch = batch, .trace = shape.is_traced ? "/dev/null" : ""};
  const double before = processor_seconds();
  graph.build(options).wait();
  return 1e6 * (processor_seconds() - before) / static_cast<double>(samples * shape.nodes);
}

bool measure() {
  constexpr std::array kCases{Case{},
                              Case{.nodes = 100},
                              Case{.nodes = 1000},
                              Case{.streams = 100},
                              Case{.streams = 1000},
                              Case{.nodes = 9, .has_joins = true},
                              Case{.nodes = 999, .has_joins = true},
                              Case{.nodes = 9, .streams = 1000, .has_joins = true},
                              Case{.is_traced = true}};
  bool within_target = true;
  fmt::print("Microseconds of processor time for each sample at each node\n");
  fmt::print("{:>6} {:>8} {:>7} {:>9} {:>9}\n", "nodes", "streams", "", "batch 1", "batch 16");
  for (const Case& shape : kCases) {
    const double single = microseconds_a_visit(shape, 1);
    const double batched = microseconds_a_visit(shape, 16);
    const char* const note = shape.has_joins ? "joins" : (shape.is_traced ? "traced" : "");
    fmt::print("{:>6} {:>8} {:>7} {:>9.2f} {:>9.2f}\n", shape.nodes, shape.streams, note, single,
               batched);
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
