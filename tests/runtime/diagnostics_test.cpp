#include <deque>
#include <future>
#include <set>
#include <thread>

#include "support/checks.hpp"
#include "support/nodes.hpp"
#include "zerohop/nodes.hpp"

namespace zerohop::testing {
namespace {

using namespace std::chrono_literals;
using ::testing::HasSubstr;

const RunOptions kImpatient{.device = Device::cpu(), .batch = 2, .stall_timeout = 40ms};
const FrameSource kEndless({FrameSource::kEndless});

/// Waits, however slow the machine, until the run names a stall with this reason.
Stall stall_of(const Run& run, const std::string& reason) {
  while (true) {
    const Stats stats = run.stats();
    if (!stats.errors.empty()) {
      throw Error(stats.errors.front());
    }
    if (stats.stall && stats.stall->reason.find(reason) != std::string::npos) {
      // Long enough for a false deadlock to have been declared.
      std::this_thread::sleep_for(kImpatient.stall_timeout);
      return *stats.stall;
    }
    std::this_thread::sleep_for(2ms);
  }
}

std::pair<std::string, std::string> edge_of(const Stall& stall) {
  return {stall.from, stall.to};
}

TEST(Stall, NamesTheEdgeBeforeASlowNodeAndClearsWhenItGoesOn) {
  std::promise<void> gate;
  auto run =
      Graph()
          .add(kEndless)
          .add("quick", Step({}))
          .add("slow", {{}, [opened = gate.get_future().share()](Sample&) { opened.wait(); }})
          .build(kImpatient);
  EXPECT_THAT(edge_of(stall_of(run, "'slow' is still at work")), ::testing::Pair("quick", "slow"));
  gate.set_value();
  while (run.stats().stall) {
    std::this_thread::sleep_for(2ms);
  }
  run.close_input();
  EXPECT_TRUE(run.wait());
  EXPECT_GT(run.stats().edges.at(1).blocked_seconds, 0);
}

TEST(Stall, ResultsThatWaitForTheUserAreNoFailure) {
  auto run = Graph().add(kEndless).add(nodes::Output()).build(kImpatient);
  EXPECT_THAT(edge_of(stall_of(run, "nobody pulls")), ::testing::Pair("output", ""));
  EXPECT_EQ(run.pull().sample.frame(), 0);
}

TEST(Stall, AJoinThatWaitsForAPushIsNoFailure) {
  auto run = Graph()
                 .add(kEndless)
                 .add(nodes::Join())
                 .insert("sensor", nodes::Input())
                 .add("filter", Step({}))
                 .connect("filter", "join")
                 .insert("output", nodes::Output())
                 .connect("join", "output")
                 .build(kImpatient);
  EXPECT_THAT(edge_of(stall_of(run, "frames from 'sensor'")), ::testing::Pair("filter", "join"));
  run.push(blank_image());
  EXPECT_EQ(run.pull().sample.frame(), 0);
}

TEST(Stall, AnIdleRunHasNoneAndStaysUsable) {
  auto run = Graph().add(nodes::Input()).add(nodes::Output()).build(kImpatient);
  EXPECT_EQ(run.pull(4 * kImpatient.stall_timeout).status, PullStatus::Timeout);
  run.push(blank_image());
  EXPECT_EQ(run.pull().status, PullStatus::Sample);
}

Graph lender() {
  return {{.name = "lender", .gives_image = true}, [](Sample& sample, NodeContext& context) {
            sample.set_image(Image::from_rgb(context.acquire(3), {1, 1}));
          }};
}

/// Emits each sample `delay` frames late.
class Delay final : public Node {
 public:
  Delay(std::size_t delay, int declared) : delay_(delay), declared_(declared) {}

  Contract contract() const override {
    return {.name = "delay",
            .needs_image = Need::IfPresent,
            .keeps = declared_,
            .emits_later = declared_ > 0};
  }

  void process(std::span<Sample> batch, NodeContext& context) override {
    kept_.insert(kept_.end(), batch.begin(), batch.end());
    emit_beyond(delay_, context);
  }

  void stream_ended(int /*stream*/, NodeContext& context) override { emit_beyond(0, context); }

 private:
  void emit_beyond(std::size_t count, NodeContext& context) {
    for (; kept_.size() > count; kept_.pop_front()) {
      context.emit(kept_.front());
    }
  }

  std::size_t delay_;
  int declared_;
  std::deque<Sample> kept_;
};

TEST(Stall, ANodeThatKeepsMoreLoansThanItDeclaresGetsAnErrorAndNoHang) {
  const auto keeping = [](int declared) {
    Graph graph = Graph().add(FrameSource({200})).add(lender()).add(Delay(50, declared));
    return graph.add(nodes::Output()).set_options(kImpatient);
  };
  EXPECT_EQ(keeping(50).run().size(), 200);
  EXPECT_THAT([&] { keeping(1).run(); },
              fails_with("runtime.stalled", "between 'lender' and 'delay': every buffer"));
}

TEST(Stall, OnlyANodeWhoseBuffersAreKeptSetsMoreAside) {
  std::set<const std::byte*> buffers;
  const Graph witness({.needs_image = Need::Yes}, [&](const Sample& sample) {
    buffers.insert(sample.image().buffer().data());
  });
  Graph graph = Graph().add(FrameSource({200})).add(lender()).add(witness).add(lender());
  EXPECT_EQ(graph.add(Delay(50, 50)).add(nodes::Output()).set_options(kImpatient).run().size(),
            200);
  // Four batches of two.
  EXPECT_EQ(buffers.size(), 8);
}

TEST(Stall, ANodeMayTakeManyBuffersInOneCall) {
  const Graph greedy({}, [](Sample& /*sample*/, NodeContext& context) {
    std::set<const std::byte*> buffers;
    for (int count = 0; count < 100; ++count) {
      buffers.insert(context.acquire(8).data());
    }
    return buffers.size() == 100;
  });
  Graph graph = Graph().add(FrameSource({20})).add(greedy).add(nodes::Output());
  EXPECT_EQ(graph.set_options(kImpatient).run().size(), 20);
}

/// Adds a stream with one frame in each call.
class Latecomers final : public Node {
 public:
  Contract contract() const override { return {.role = Role::Source}; }

  void process(std::span<Sample> /*batch*/, NodeContext& context) override {
    const auto stream = context.add_stream({});
    context.emit(Sample(stream, 0, 0, {1, 1}));
    // The others must have taken up the stream before the next comes.
    std::this_thread::sleep_for(200us);
    if (stream->id == 99) {
      context.finish();
    }
  }
};

TEST(Stall, PoolsGrowForStreamsThatComeLateAndThroughACrop) {
  const Graph crop({.needs_image = Need::Yes, .gives_image = true},
                   [](Sample& sample) { sample.crop(sample.region()); });
  const Graph keeper(
      {.needs_image = Need::Yes, .keeps = 1},
      [kept = std::vector<Sample>()](const Sample& sample) mutable { kept.push_back(sample); });
  Graph graph = Graph().add(Latecomers()).add(lender()).add(crop).add(keeper).add(nodes::Output());
  EXPECT_EQ(graph.set_options(kImpatient).run().size(), 100);
}

TEST(Stall, ABranchThatHoldsBackMoreThanItDeclaresGetsAnErrorAndNoHang) {
  const auto keeping = [](int declared) {
    return Graph()
        .add(FrameSource({400}))
        .add(nodes::Join())
        .insert("delay", Delay(100, declared))
        .connect("frames", "delay")
        .connect("delay", "join")
        .insert("output", nodes::Output())
        .connect("join", "output")
        .set_options(kImpatient);
  };
  EXPECT_EQ(keeping(100).run().size(), 400);
  EXPECT_THAT([&] { keeping(1).run(); },
              fails_with("runtime.stalled", "between 'delay' and 'join'"));
  EXPECT_THAT([&] { keeping(0).run(); }, fails_with("misconfig.node", "emits_later"));
}

Error error_of(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    return error;
  }
  throw std::logic_error("nothing was thrown");
}

TEST(ErrorReport, HasTheNodeBothValuesAndAPipelineThatReproducesIt) {
  const auto push_large = [](const Graph& graph) { graph.run({blank_image({9, 2})}); };
  const Graph graph = Graph().add("door", nodes::Input{.max_size = {8, 8}}).add(nodes::Output());
  const Error error = error_of([&] { push_large(graph); });
  EXPECT_EQ(error.node(), "door");
  EXPECT_EQ(error.seen(), "a 9x2 image");
  EXPECT_EQ(error.expected(), "at most 8x8");
  EXPECT_STREQ(error_of([&] { push_large(Graph::from_json(error.pipeline())); }).what(),
               error.what());
}

TEST(ErrorReport, TheFailureLeadsTheErrorsThatTheRunWentOnAfter) {
  auto run = Graph()
                 .add(kEndless)
                 .add("grumbler", {{},
                                   [](Sample& sample, NodeContext& context) {
                                     if (sample.frame() == 0) {
                                       context.defer_error(Error("codec.damaged", "", ""));
                                     }
                                   }})
                 .add("thrower", {{}, [](Sample&) { throw std::runtime_error("planted"); }})
                 .build(kImpatient);
  const Error error = error_of([&] { run.wait(); });
  EXPECT_EQ(error.node(), "thrower");
  EXPECT_THAT(error.pipeline(), HasSubstr("'thrower' is a node of your own"));
  ASSERT_EQ(run.stats().errors.size(), 2);
  EXPECT_EQ(run.stats().errors[1].node(), "grumbler");
}

}  // namespace
}  // namespace zerohop::testing
