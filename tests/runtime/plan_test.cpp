#include "runtime/plan.hpp"

#include <fstream>

#include "core/cpu_device.hpp"
#include "runtime/check.hpp"
#include "support/checks.hpp"
#include "support/late_device.hpp"
#include "support/nodes.hpp"

namespace zerohop::testing {
namespace {

using ::testing::ElementsAre;

const RunOptions kOnCpu{.device = Device::cpu()};

auto building(const Graph& graph, const RunOptions& options = kOnCpu) {
  return [=] { graph.build(options).wait(); };
}

TEST(Plan, RefusesAChainThatCannotRun) {
  const FrameSource source({1});
  EXPECT_THAT(building(Graph()), fails_with("misconfig.graph", "source"));
  EXPECT_THAT(building(Graph().add(Step({}))), fails_with("misconfig.graph", "source"));
  EXPECT_THAT(building(Graph().add(source)), fails_with("misconfig.graph", "nothing else"));
  EXPECT_THAT(building(Graph().add(source).add(source)), fails_with("misconfig.graph", "follows"));
  EXPECT_THAT(building(Graph().add(source).add(plain_output()).add(Step({}))),
              fails_with("misconfig.graph", "followed"));
  EXPECT_THAT(building(Graph().add(source).add(Step({.name = "eye", .needs_image = Need::Yes}))),
              fails_with("misconfig.graph", "'eye' needs images"));
  EXPECT_THAT(building(Graph().add(source).add(Step({.needs_objects = Need::Yes}))),
              fails_with("misconfig.graph", "needs objects"));
  EXPECT_THAT(building(Graph().add(source).add(Step({})), {.batch = 0}),
              fails_with("misconfig.option", "batch"));
}

TEST(Plan, ChecksPathsBeforeAnyNodeOpens) {
  const ScratchFolder folder;
  const auto input = folder / "in.mp4";
  std::ofstream(input) << "video";
  std::filesystem::create_symlink(input, folder / "link.mp4");
  std::filesystem::create_hard_link(input, folder / "hard.mp4");
  const auto writing = [&](const std::vector<std::filesystem::path>& outputs) {
    return building(Graph().add(FrameSource({1})).add(Step({.reads = {input}, .writes = outputs})));
  };

  EXPECT_THAT(writing({folder / "./in.mp4"}), fails_with("io.would_overwrite"));
  EXPECT_THAT(writing({folder / "link.mp4"}), fails_with("io.would_overwrite"));
  EXPECT_THAT(writing({folder / "hard.mp4"}), fails_with("io.would_overwrite"));
  EXPECT_THAT(writing({folder / "a", folder / "x/../a"}), fails_with("io.would_overwrite", "two"));
  EXPECT_THAT(writing({input / "below.csv"}), fails_with("io.unwritable"));
  EXPECT_THAT(writing({folder.path()}), fails_with("io.unwritable"));
  EXPECT_NO_THROW(writing({folder / "new/deep/out.csv", folder / "frames/"})());
  EXPECT_THAT(building(Graph().add(FrameSource({1})).add(Step({.reads = {folder / "gone"}}))),
              fails_with("io.not_found"));
}

Flow plan_of(const std::vector<Contract>& contracts, const std::shared_ptr<DeviceContext>& device) {
  Graph graph;
  for (const Contract& contract : contracts) {
    graph.add(Step(contract));
  }
  return plan(check(graph, {}).flow, target_for(OpenedDevices{{device}}, {}));
}

const std::vector<Contract> kMainJob{{.name = "camera", .role = Role::Source, .gives_image = true},
                                     {.name = "detect",
                                      .place = Place::Device,
                                      .needs_image = Need::Yes,
                                      .gives_objects = true,
                                      .max_objects = 7},
                                     {.name = "track",
                                      .place = Place::Device,
                                      .needs_objects = Need::Yes,
                                      .gives_objects = true,
                                      .weakest_score = 0.1F},
                                     {.name = "text", .needs_objects = Need::Yes},
                                     {.name = "more text", .needs_objects = Need::Yes}};

std::vector<std::string> names_in(const Flow& chain) {
  std::vector<std::string> names;
  names.reserve(chain.size());
  for (const FlowNode& planned : chain) {
    names.push_back(planned.contract.name);
  }
  return names;
}

TEST(Plan, CopiesAcrossTheBusOnlyWhatIsNeededThere) {
  EXPECT_THAT(names_in(plan_of(kMainJob, open_late_device(0))),
              ElementsAre("camera", "upload images", "detect", "track", "download objects", "text",
                          "more text"));
  EXPECT_THAT(names_in(plan_of(kMainJob, open_cpu())),
              ElementsAre("camera", "detect", "track", "text", "more text"));
}

TEST(Plan, TellsEachNodeWhatItsNeighboursMean) {
  const Flow chain = plan_of(kMainJob, open_cpu());
  EXPECT_THAT(chain[1].inputs[0].carried, ElementsAre(Item{Item::Kind::Image}));
  EXPECT_THAT(chain[2].inputs[0].carried, ElementsAre(Item{Item::Kind::Objects}));
  EXPECT_EQ(chain[1].facts.weakest_score, 0.1F);
  EXPECT_EQ(chain[2].facts.weakest_score, std::nullopt);
  EXPECT_EQ(chain[3].facts.max_objects, 7);
  EXPECT_THAT(chain[4].inputs[0].carried, ElementsAre(Item{Item::Kind::Objects}));
}

TEST(Plan, HostMemoryThatWasNotDeclaredNeverReachesTheDevice) {
  FrameSource source({1});
  source.gives_objects = true;
  const Contract on_device{.name = "kernel", .place = Place::Device, .needs_objects = Need::Yes};
  const Step sneak({}, [](Sample& sample, NodeContext&) { sample.set_objects({}); });
  auto run = build_on(open_late_device(0),
                      Graph().add(source).add(Step(on_device)).add(sneak).add(Step(on_device)));
  EXPECT_THAT([&] { run.wait(); }, fails_with("misconfig.sample", "'kernel_2' runs on the GPU"));
}

TEST(Plan, PullingNeedsAnOutputNode) {
  auto run = Graph().add(FrameSource({1})).add(Step({})).build(kOnCpu);
  EXPECT_THAT([&] { run.pull(); }, fails_with("misconfig.graph", "Output"));
}

TEST(Plan, OnlyASourceAddsStreams) {
  const Step meddler({}, [](Sample&, NodeContext& context) { context.add_stream({}); });
  EXPECT_THAT(building(Graph().add(FrameSource({1})).add(meddler)), fails_with("misconfig.node"));
}

}  // namespace
}  // namespace zerohop::testing
