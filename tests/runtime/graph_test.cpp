#include <fstream>

#include "support/checks.hpp"
#include "support/nodes.hpp"
#include "zerohop/nodes.hpp"

namespace zerohop::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Property;

Graph diamond() {
  return Graph()
      .add("camera", nodes::Input())
      .add("left", Step({}))
      .insert("right", Step({}))
      .connect("camera", "right")
      .insert("both", nodes::Join())
      .connect("left", "both")
      .connect("right", "both")
      .add(nodes::Output());
}

TEST(Graph, NumbersNodesThatHaveNoNameAndPrefixesThoseOfANamedFragment) {
  const Graph pair = Graph().add(Step({.name = "step"})).add(Step({.name = "step"}));
  Graph graph = Graph().add(nodes::Input()).add(pair).add("inner", pair).add(pair);
  graph.insert("side", pair).connect("inner", "side");
  EXPECT_EQ(graph.describe(),
            "input\n"
            "step (custom) <- input\n"
            "step_2 (custom) <- step\n"
            "inner/step (custom) <- step_2\n"
            "inner/step_2 (custom) <- inner/step\n"
            "step_3 (custom) <- inner/step_2\n"
            "step_4 (custom) <- step_3\n"
            "side/step (custom) <- inner/step_2\n"
            "side/step_2 (custom) <- side/step\n");
}

TEST(Graph, AFailedEditChangesNothing) {
  Graph graph = diamond();
  const std::string before = graph.describe();
  EXPECT_THAT([&] { graph.add("left", Step({})); }, fails_with("misconfig.name", "'left' already"));
  EXPECT_THAT([&] { graph.add(Graph().add("new", Step({})).add("both", Step({}))); },
              fails_with("misconfig.name", "'both'"));
  EXPECT_THAT([&] { graph.add(graph); }, fails_with("misconfig.name"));
  EXPECT_THAT([&] { graph.insert("a/b", Step({})); }, fails_with("misconfig.name", "slash"));
  EXPECT_THAT([&] { graph.insert("empty", Graph()); }, fails_with("misconfig.name"));
  EXPECT_THAT([&] { graph.connect("rihgt", "left"); }, fails_with("misconfig.name", "is 'right'"));
  EXPECT_THAT([&] { graph.connect("both", "left"); }, fails_with("misconfig.graph", "cycle"));
  EXPECT_THAT([&] { graph.connect("left", "left"); }, fails_with("misconfig.graph", "cycle"));
  EXPECT_THAT([&] { graph.connect("left", "both"); }, fails_with("misconfig.graph", "already"));
  EXPECT_EQ(graph.describe(), before);
  EXPECT_THAT(graph.validate(), IsEmpty());
}

TEST(Graph, ANameIsOnlyTextInDotAndMermaid) {
  const Graph graph = Graph().add("a\"]; b <i>\\N\n#é", nodes::Input()).add(nodes::Output());
  EXPECT_THAT(
      graph.describe(Notation::Dot),
      AllOf(HasSubstr("n0 [label=\"a&#34;&#93;&#59; b &#60;i&#62;\\\\N&#32;&#35;é (input)\"];"),
            HasSubstr("n0 -> n1;")));
  EXPECT_THAT(graph.describe(Notation::Mermaid),
              AllOf(HasSubstr("n0[\"a#34;#93;#59; b #60;i#62;#92;N#32;#35;é (input)\"]"),
                    HasSubstr("n0 --> n1")));
}

auto problem(const std::string& code, const std::string& node) {
  return AllOf(Property(&Error::code, code), Property(&Error::node, node));
}

class NeverOpens final : public Node {
 public:
  Contract contract() const override {
    return {.name = "eye", .needs_objects = Need::Yes, .reads = {"/no/such/file"}};
  }
  void open(NodeContext& /*context*/) override { ADD_FAILURE() << "a node was opened"; }
  void process(std::span<Sample> /*batch*/, NodeContext& /*context*/) override {}
};

TEST(Validate, ListsEveryProblemAndNoneThatOnlyFollowsFromAnother) {
  const Graph graph = Graph()
                          .add(nodes::Input())
                          .add(NeverOpens())
                          .insert("bad source", nodes::Input{.fps = -1})
                          .add("after it", Step({.needs_image = Need::Yes}))
                          .insert("orphan", Step({}));
  const std::vector<Error> problems = graph.validate({.batch = 0});
  ASSERT_THAT(
      problems,
      ElementsAre(problem("misconfig.option", ""), problem("misconfig.option", "bad source"),
                  problem("misconfig.graph", "eye"), problem("misconfig.graph", "orphan"),
                  problem("io.not_found", "eye")));
  EXPECT_EQ(problems[0].seen(), "0");
  EXPECT_EQ(problems[0].expected(), "1 to 256");
  EXPECT_EQ(problems[2].seen(), "images");
  EXPECT_EQ(problems[2].expected(), "objects");
  EXPECT_THAT([&] { std::ignore = graph.build({.batch = 0}); },
              fails_with("misconfig.option", "batch"));
}

TEST(Validate, OnlyAJoinTakesSeveralInputs) {
  EXPECT_THAT(diamond().connect("left", "output").validate(),
              ElementsAre(problem("misconfig.graph", "output")));
  EXPECT_THAT(Graph().add(nodes::Input()).add(nodes::Join()).validate(),
              ElementsAre(problem("misconfig.graph", "join")));
}

Graph with_every_option_changed() {
  return Graph()
      .add("a", nodes::Input{.streams = 3,
                             .fps = 29.97,
                             .max_size = {64, 32},
                             .tensors = {{"x", DataType::Int64, {1, Shape::kDynamic}}}})
      .insert("b \"é\"", nodes::Input{.streams = 3, .packets = true})
      .add(nodes::Join{.by = nodes::JoinBy::Time, .max_age = 0.1})
      .connect("a", "join")
      .add(nodes::Output{nodes::Delivery::None, nodes::Delivery::LoanInPlace, 3})
      .set_options({.device = Device::cuda(2),
                    .memory = MemoryMode::Mapped,
                    .batch = 5,
                    .batch_timeout = std::chrono::microseconds(7),
                    .overflow = Overflow::DropIncoming,
                    .queue_depth = 9,
                    .stall_timeout = std::chrono::seconds(11),
                    .trace = "t.json"});
}

TEST(PipelineFile, KeepsNamesEdgesAndOptions) {
  const ScratchFolder folder;
  const Graph saved = with_every_option_changed();
  saved.save(folder / "p.json");
  const Graph loaded = Graph::load(folder / "p.json");

  EXPECT_EQ(loaded.describe(), "a (input)\nb \"é\" (input)\njoin <- b \"é\", a\noutput <- join\n");
  EXPECT_EQ(loaded.to_json(), saved.to_json());
  for (const char* const part : {"29.97", "\"int64\"", "\"packets\": true", "\"time\"", "0.1",
                                 "\"loan_in_place\"", "\"max_loans\": 3"}) {
    EXPECT_THAT(loaded.to_json(), HasSubstr(part));
  }
  const RunOptions& options = loaded.options();
  EXPECT_EQ(
      std::tuple(options.device, options.memory, options.batch, options.batch_timeout.count(),
                 options.overflow, options.queue_depth, options.stall_timeout.count()),
      std::tuple(Device::cuda(2), MemoryMode::Mapped, 5, 7, Overflow::DropIncoming, 9, 11000000));
  EXPECT_EQ(options.trace, "t.json");
}

auto reading(const std::string& nodes) {
  return [=] { Graph::from_json(R"({"version": 1, "nodes": [)" + nodes + "]}"); };
}

TEST(PipelineFile, AChainNeedsOnlyTypes) {
  const Graph graph =
      Graph::from_json(R"({"version": 1, "nodes": [{"type": "input"}, {"type": "output"}]})");
  EXPECT_EQ(graph.run({blank_image({6, 2})}).at(0).size(), (Size{6, 2}));
}

TEST(PipelineFile, AMistakeIsNamedWithItsPlaceAndTheNearestWord) {
  const auto refused = [](const std::string& words) {
    return fails_with("misconfig.pipeline", words);
  };
  EXPECT_THAT(reading(R"({"type": "inptu"})"), refused("nearest is 'input'"));
  EXPECT_THAT(reading(R"({"tpye": "input"})"), refused("nearest is 'type'"));
  EXPECT_THAT(reading(R"({"type": "input", "options": {"strems": 2}})"),
              refused("'nodes[0].options.strems'; the nearest is 'streams'"));
  EXPECT_THAT(reading(R"({"type": "input", "options": {"tensors": [{"nmae": "x"}]}})"),
              refused("nearest is 'name'"));
  EXPECT_THAT(reading(R"({"type": "input", "options": {"tensors": [{"name": "x"}]}})"),
              refused("lacks 'nodes[0].options.tensors[0].type'"));
  EXPECT_THAT(reading(R"({"type": "join", "options": {"by": "frames"}})"), refused("is 'frame'"));
  EXPECT_THAT(reading(R"({"type": "input", "options": {"streams": 1.5}})"),
              refused("whole number"));
  EXPECT_THAT(reading(R"({"type": "input", "options": {"streams": 4294967297}})"),
              refused("whole"));
  EXPECT_THAT(reading(R"({"type": "input", "options": {"max_size": [1]}})"), refused("list of 2"));
  EXPECT_THAT(reading(R"({"type": "input", "options": 3})"), refused("an object"));
  EXPECT_THAT(reading(R"({"type": "input"}, {"type": "output", "inputs": ["imput"]})"),
              refused("nearest is 'input'"));
  EXPECT_THAT(reading(R"({"type": "join", "name": "a"}, {"type": "join", "name": "a"})"),
              refused("no other node"));
  EXPECT_THAT(reading(R"({"type": "join", "inputs": ["join"]})"), refused("cycle"));
  EXPECT_THAT(reading(R"({"type": "custom"})"), refused("built-in"));
  EXPECT_THAT(reading("{"), refused("not JSON"));
  EXPECT_THAT([] { Graph::from_json(R"({"version": 2, "new": 1})"); },
              fails_with("misconfig.version"));
}

TEST(PipelineFile, WhatItCannotHoldIsRefusedAndTheOldFileStays) {
  const ScratchFolder folder;
  std::ofstream(folder / "p.json") << "old";
  const auto saving = [&](const Graph& graph) {
    return [&, graph] { graph.save(folder / "p.json"); };
  };
  EXPECT_THAT(saving(diamond()), fails_with("misconfig.unsaveable", "'left'"));
  EXPECT_THAT(saving(nodes::Input{.fps = std::nan("")}), fails_with("misconfig.unsaveable", "nan"));
  EXPECT_THAT(saving(Graph().add("\xff", nodes::Input())), fails_with("misconfig.unsaveable"));
  EXPECT_THAT(saving(Graph().set_options({.trace = "\xff"})), fails_with("misconfig.unsaveable"));
  EXPECT_EQ(std::filesystem::file_size(folder / "p.json"), 3);
}

TEST(ExecutionPlan, ShowsEachCopyAndTensorForAGpuThatNeedNotBeThere) {
  const Contract network{.name = "network",
                         .place = Place::Device,
                         .needs_tensors = {"x"},
                         .gives_tensors = {one_number("y")},
                         .consumes_tensors = true};
  const Graph graph = Graph()
                          .add(nodes::Input{.tensors = {one_number("x")}})
                          .add(Step(network))
                          .add(nodes::Output());
  const RunOptions options{.device = Device::cuda(), .batch = 2};
  const ExecutionPlan plan = graph.execution_plan(options);
  const std::string text = plan.to_text();

  EXPECT_EQ(text.substr(text.find(':')),
            ": cuda:0, batch 2\n"
            "input on cpu\n"
            "network/upload on cuda:0\n  from input: x: int32 [1] (host)\n"
            "network on cuda:0\n  from network/upload: x: int32 [1] (device)\n"
            "output/download on cuda:0\n  from network: y: int32 [1] (device)\n"
            "output on cpu\n  from output/download: y: int32 [1] (host)\n");
  EXPECT_EQ(plan.digest(), graph.execution_plan(options).digest());
  EXPECT_NE(plan.digest(), graph.execution_plan({.device = Device::cuda(), .batch = 3}).digest());
}

}  // namespace
}  // namespace zerohop::testing
