// One run on several devices.

#include "support/devices.hpp"

#include <future>
#include <map>
#include <random>

#include <gmock/gmock.h>

#include "runtime/stage_context.hpp"
#include "support/checks.hpp"
#include "support/late_device.hpp"
#include "support/nodes.hpp"
#include "zerohop/nodes.hpp"

namespace zerohop::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;
using Contexts = std::vector<std::shared_ptr<DeviceContext>>;
/// A stream, a frame, and the number that it carries.
using Result = std::tuple<int, std::int64_t, int>;

Contexts late_devices(int count, unsigned seed = 1) {
  Contexts devices;
  for (int index = 0; index < count; ++index) {
    devices.push_back(open_late_device(seed + 100 * index, 1UL << 32, index));
  }
  return devices;
}

int number_for(const Sample& sample) {
  return 1000 * sample.stream() + static_cast<int>(sample.frame());
}

Graph numbered_frames(std::vector<std::int64_t> lengths) {
  return Graph(FrameSource(std::move(lengths)))
      .add(Step({.name = "number", .gives_tensors = {one_number("n")}},
                [](Sample& sample, NodeContext& /*context*/) {
                  sample.set_tensor("n", tensor_of(number_for(sample)));
                }));
}

/// Copies the number on its device. Of each `period` frames it drops one, and doubles another.
class Copier final : public Node {
 public:
  explicit Copier(int period = 0) : period_(period) {}

  Contract contract() const override {
    return {.name = "copy",
            .place = Place::Device,
            .needs_tensors = {"n"},
            .gives_tensors = {one_number("n")},
            .prefers_full_batches = true};
  }

  void process(std::span<Sample> batch, NodeContext& context) override {
    EXPECT_LE(batch.size(), context.batch_size());
    for (Sample& sample : batch) {
      EXPECT_EQ(sample.stream_info().device, context.device());
      const Buffer copy = context.acquire(sizeof(std::int32_t));
      StageContext::of(context).queue().copy(sample.tensor("n").buffer().slice(0, 4), copy);
      sample.set_tensor("n", {copy, DataType::Int32, {1}});
      const int phase = period_ == 0 ? 2 : number_for(sample) % period_;
      if (phase != 0) {
        context.emit(sample);
      }
      if (phase == 1) {
        context.emit(sample);
      }
    }
  }

 private:
  int period_;
};

std::vector<Result> results_of(Run run) {
  std::vector<Result> results;
  for (const Sample& sample : run) {
    results.emplace_back(sample.stream(), sample.frame(), *sample.tensor("n").data<std::int32_t>());
  }
  return results;
}

TEST(DeviceNames, ReadListsAndAll) {
  for (const char* const name : {"auto", "cuda:1", "cuda:0,cuda:2", "cuda:0,cuda:0", "cuda:all"}) {
    EXPECT_EQ(to_string(Devices::parse(name)), name);
  }
  EXPECT_EQ(Devices::parse("cuda,cuda:1"), (Devices{Device::cuda(0), Device::cuda(1)}));
  for (const char* const name :
       {"", ",", "cuda:0,", "cpu,cuda:0", "auto,auto", "cuda:all,cuda:0", "cuda:0,1"}) {
    EXPECT_THAT([&] { Devices::parse(name); }, fails_with("misconfig.option")) << name;
  }
  EXPECT_THAT([] { Devices(std::vector(33, Device::cuda())); }, fails_with("misconfig.option"));
}

TEST(SeveralDevices, GiveWhatOneDoesInTheSameOrder) {
  for (unsigned seed = 0; seed < 30; ++seed) {
    std::mt19937 random(seed);
    const auto up_to = [&](int most) { return std::uniform_int_distribution(1, most)(random); };
    std::vector<std::int64_t> lengths(up_to(7));
    std::ranges::generate(lengths, [&] { return up_to(40) - 1; });
    Graph graph = numbered_frames(lengths);
    for (int count = up_to(3); count > 0; --count) {
      graph.add(Copier(up_to(2) == 1 ? 0 : 3 + up_to(5)));
      if (up_to(2) == 1) {
        graph.add(Step({.name = "look", .needs_tensors = {"n"}}));
      }
    }
    graph.add(nodes::Output());
    const RunOptions options{.batch = up_to(5), .batch_timeout = std::chrono::milliseconds(1)};

    const std::vector<Result> spread =
        results_of(build_on(late_devices(1 + up_to(3), seed), graph, options));
    EXPECT_EQ(spread, results_of(graph.build({.device = Device::cpu()}))) << "seed " << seed;
  }
}

TEST(SeveralDevices, BranchesMeetAgain) {
  Graph graph = numbered_frames({30, 9, 21});
  graph.add("left", Copier(5)).insert("right", Step({.name = "right", .place = Place::Device}));
  graph.connect("number", "right").insert("join", nodes::Join());
  graph.connect("left", "join").connect("right", "join").add(Copier()).add(nodes::Output());

  const std::vector<Result> spread = results_of(build_on(late_devices(2), graph, {.batch = 3}));
  EXPECT_EQ(spread, results_of(graph.build({.device = Device::cpu()})));
  EXPECT_GT(spread.size(), 40);
}

/// The lanes of a run's streams, by their sources.
std::map<std::string, std::vector<int>> lanes_in(const Graph& graph) {
  std::map<std::string, std::vector<int>> lanes;
  Graph watched = graph;
  for (const std::string source : {"one", "other"}) {
    watched.insert(source + "_seen", Step({.name = "seen", .role = Role::Output}));
    watched.connect(source, source + "_seen");
  }
  auto run = build_on(late_devices(2), watched);
  for (const char* const output : {"one_seen", "other_seen"}) {
    for (Pulled next; (next = run.pull(output)).status == PullStatus::Sample;) {
      const Stream& stream = next.sample.stream_info();
      lanes[stream.node].push_back(stream.lane);
    }
  }
  return lanes;
}

TEST(SeveralDevices, StreamsTakeTurnsUnlessAJoinPairsThem) {
  Graph graph;
  graph.insert("one", FrameSource({1, 1, 1})).insert("other", FrameSource({1, 1, 1}));
  EXPECT_THAT(lanes_in(graph),
              ElementsAre(Pair("one", ElementsAre(0, 1, 0)), Pair("other", ElementsAre(1, 0, 1))));

  graph.insert("join", nodes::Join()).connect("one", "join").connect("other", "join");
  EXPECT_THAT(lanes_in(graph),
              ElementsAre(Pair("one", ElementsAre(0, 1, 0)), Pair("other", ElementsAre(0, 1, 0))));
}

TEST(SeveralDevices, EachGetsFullBatchesThoughTheirStreamsAreUnequalInNumber) {
  Graph graph = numbered_frames({40, 40, 40});
  graph.add(Copier()).add(nodes::Output());
  auto run = build_on(late_devices(2), graph, {.batch = 4, .batch_timeout = std::chrono::hours(1)});
  run.wait();

  std::map<std::string, StageStats> rows;
  for (const StageStats& row : run.stats().stages) {
    rows[row.name] = row;
  }
  EXPECT_EQ(rows.at("copy [0]").frames, 80);
  EXPECT_EQ(rows.at("copy [0]").batches, 20);
  EXPECT_EQ(rows.at("copy [1]").frames, 40);
  EXPECT_EQ(run.stats().frames, 120);
  EXPECT_EQ(run.stats().bytes_to_host, 120 * sizeof(std::int32_t));
}

/// Passes each frame on as one of its own stream.
class Funnel final : public Node {
 public:
  Contract contract() const override {
    return {.name = "funnel",
            .place = Place::Device,
            .needs_tensors = {"n"},
            .gives_tensors = {one_number("n")},
            .makes_streams = true};
  }

  void open(NodeContext& context) override { stream_ = context.add_stream({.source = "all"}); }

  void process(std::span<Sample> batch, NodeContext& context) override {
    for (const Sample& given : batch) {
      EXPECT_EQ(given.tensor("n").buffer().device(), context.device());
      Sample own(stream_, frame_++, 0, given.size());
      own.set_tensor("n", given.tensor("n"));
      context.emit(std::move(own));
    }
  }

 private:
  std::shared_ptr<const Stream> stream_;
  std::int64_t frame_ = 0;
};

TEST(SeveralDevices, ANodeThatMakesStreamsGetsEveryDevicesData) {
  Graph graph = numbered_frames({12, 12, 5});
  graph.add(Copier()).add(Funnel()).add(Copier()).add(nodes::Output());
  EXPECT_EQ(results_of(build_on(late_devices(3), graph, {.batch = 2})),
            results_of(graph.build({.device = Device::cpu()})));

  const std::string plan =
      graph.execution_plan({.device = {Device::cuda(0), Device::cuda(1)}}).to_text();
  EXPECT_THAT(plan, HasSubstr("copy on cuda:0,cuda:1\n"));
  EXPECT_THAT(plan, HasSubstr("funnel/gather on cuda:0\n"));
}

TEST(SeveralDevices, DataOnAnotherDeviceIsRefused) {
  const Contexts devices = late_devices(2);
  const Buffer on_first = devices.front()->allocate(4, Purpose::Device);
  Graph graph(FrameSource({3, 3}));
  graph.add(Step({.name = "stray", .place = Place::Device, .gives_tensors = {one_number("n")}},
                 [&](Sample& sample, NodeContext& /*context*/) {
                   sample.set_tensor("n", {on_first, DataType::Int32, {1}});
                 }));
  graph.add(Copier()).add(nodes::Output());
  EXPECT_THAT([&] { build_on(devices, graph).wait(); }, fails_with("misconfig.sample"));
}

TEST(SeveralDevices, AFailureOrAStopOnOneEndsTheRun) {
  const auto on_second = [](const std::function<void()>& act) {
    return Graph(FrameSource({FrameSource::kEndless, FrameSource::kEndless}))
        .add(Step({.name = "act", .place = Place::Device},
                  [act](Sample& sample, NodeContext& /*context*/) {
                    if (sample.stream() == 1 && sample.frame() == 50) {
                      act();
                    }
                  }))
        .add(nodes::Output());
  };
  const Graph failing = on_second([] { throw std::runtime_error("broken"); });
  EXPECT_THAT([&] { build_on(late_devices(2), failing).wait(); },
              fails_with("runtime.node_failed"));

  std::promise<zerohop::Run*> built;
  const std::shared_future<zerohop::Run*> own = built.get_future();
  auto run = build_on(late_devices(2), on_second([&] { own.get()->stop(); }));
  built.set_value(&run);
  EXPECT_TRUE(run.wait());
}

class PushOnDevice : public DeviceTest {};

TEST_P(PushOnDevice, NeedsNoUpload) {
  Graph graph(nodes::Input{.tensors = {one_number("n")}, .on_device = true});
  graph.add(Copier()).add(nodes::Output());
  auto run = build_on(fresh_device(), graph);
  const Tensor seven(upload<std::int32_t>({7}), DataType::Int32, {1});
  if (device().is_asynchronous()) {
    EXPECT_THAT([&] { run.push(Tensors{{"n", tensor_of(7)}}); }, fails_with("misconfig.push"));
  }
  run.push(Tensors{{"n", seven}});
  EXPECT_EQ(*run.pull().sample.tensor("n").data<std::int32_t>(), 7);
  EXPECT_EQ(run.stats().bytes_to_device, 0);
}

ZEROHOP_TEST_ON_EVERY_DEVICE(PushOnDevice);

}  // namespace
}  // namespace zerohop::testing
