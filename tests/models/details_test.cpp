#include <atomic>

#include <fmt/format.h>

#include "models/toys.hpp"
#include "support/devices.hpp"
#include "support/nodes.hpp"

// Details on their way through a graph, and as the public API gives them.

namespace zerohop::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

constexpr int kFrames = 40;

/// For 16x16. Each output is one colour's mean, magnified.
std::string add_colour_means(ModelBuilder& model) {
  const std::string magnified = model.node(
      "Conv",
      {model.input({1, 3, 16, 16}), model.floats({3, 3, 1, 1}, {4, 0, 0, 0, 4, 0, 0, 0, 4})});
  return model.node("Flatten", {model.node("GlobalAveragePool", {magnified})});
}

class DetailsInAGraph : public DeviceTest {
 protected:
  DetailsInAGraph() {
    build_cell_finder(finder_, 1, /*has_masks=*/true);
    namer_.output(namer_.node("Softmax", {add_colour_means(namer_)}), {1, 3}, DataType::Float32);
    embedder_.output(add_colour_means(embedder_), {1, 3}, DataType::Float32);
  }

  Model finder(const ModelOptions& options = {}) const { return open_model(finder_, options); }
  Model embedder() const { return open_model(embedder_); }
  Model namer(Labels labels = {"reddish", "greenish", "bluish"}) const {
    return open_model(namer_, {.labels = std::move(labels)});
  }

  static Graph scenes() {
    FrameSource source({kFrames});
    source.size = kScene;
    source.gives_image = true;
    source.fill = [](Sample& sample) { sample.set_image(scene()); };
    return source;
  }

  std::vector<Sample> results_of(Graph graph) const {
    auto run = build_on(shared_device(), graph.add(nodes::Output()), {.batch = 2});
    std::vector<Sample> results = pull_all(run);
    EXPECT_EQ(results.size(), kFrames);
    hot = run.stats().hot_allocations;
    return results;
  }

  mutable HotAllocations hot;

 private:
  ModelBuilder finder_;
  ModelBuilder namer_;
  ModelBuilder embedder_;
};
ZEROHOP_TEST_ON_EVERY_DEVICE(DetailsInAGraph);

/// The toy's masks are of the pixels that have the object's colour, which fill its box.
void expect_own_mask(const Sample& sample, const Object& object) {
  const std::optional<Mask> mask = sample.details(object).mask();
  if (!mask) {
    FAIL() << "it has no mask";
  }
  const Image image = mask->image();
  std::int64_t area = 0;
  for (int y = 0; y < kScene.height; ++y) {
    for (int x = 0; x < kScene.width; ++x) {
      ASSERT_EQ(image.view().channels[0].at(x, y), mask->contains(x, y) ? 255 : 0);
      area += mask->contains(x, y) ? 1 : 0;
    }
  }
  EXPECT_EQ(mask->area(), area);
  // The corners are rounded.
  EXPECT_NEAR(area, 250, 6);
  EXPECT_TRUE(mask->contains(static_cast<int>(object.box.x1) + 8, static_cast<int>(object.box.y1)));
}

std::string best_label(const Details& details) {
  return details.classes().empty() ? "" : std::string(details.classes().front().label);
}

TEST_P(DetailsInAGraph, PassTheTrackerASecondStageAndDrawingWithNoAllocation) {
  const Graph graph = scenes()
                          .add(finder({.tile = 96}).graph())
                          .add(nodes::Track())
                          .add(namer().second_stage())
                          .add(embedder().second_stage())
                          .add(nodes::Draw());
  for (const Sample& sample : results_of(graph)) {
    ASSERT_THAT(sample.objects(), ::testing::Not(IsEmpty()));
    for (const Object& object : sample.objects()) {
      const Details details = sample.details(object);
      EXPECT_TRUE(details.mask());
      EXPECT_EQ(best_label(details), object.class_id == 0 ? "reddish" : "greenish");
      ASSERT_EQ(details.embedding().size(), 3);
      EXPECT_GT(details.embedding()[object.class_id], details.embedding()[1 - object.class_id]);
      EXPECT_THAT(details.keypoints(), IsEmpty());
      EXPECT_FALSE(details.rotated_box());
    }
  }
  EXPECT_EQ(hot.device + hot.pinned + hot.host, 0);
}

TEST_P(DetailsInAGraph, FollowTheObjectsThatAUsersNodeKeeps) {
  const Step filter({.needs_objects = Need::Yes, .gives_objects = true},
                    [](Sample& sample, NodeContext& /*context*/) {
                      Object invented{kRed, 0.9F};
                      invented.details = sample.objects()[0].details + 16;
                      sample.set_objects(std::array{sample.objects()[1], invented});
                    });
  const Graph graph = scenes().add(finder().graph()).add(filter).add(namer().second_stage());
  for (const Sample& sample : results_of(graph)) {
    ASSERT_EQ(sample.objects().size(), 2);
    expect_own_mask(sample, sample.objects()[0]);
    EXPECT_FALSE(sample.details(sample.objects()[1]).mask());
    EXPECT_EQ(best_label(sample.details(sample.objects()[1])), "reddish");
  }
}

/// Passes each frame on only when so many later ones have come.
class Delay final : public Node {
 public:
  Contract contract() const override {
    return {.needs_objects = Need::Yes, .keeps = kKept, .emits_later = true};
  }

  void process(std::span<Sample> batch, NodeContext& context) override {
    kept_.insert(kept_.end(), batch.begin(), batch.end());
    emit_down_to(kKept, context);
  }

  void stream_ended(int /*stream*/, NodeContext& context) override { emit_down_to(0, context); }

 private:
  static constexpr int kKept = 25;

  void emit_down_to(int count, NodeContext& context) {
    for (; std::ssize(kept_) > count; kept_.erase(kept_.begin())) {
      context.emit(kept_.front());
    }
  }

  std::vector<Sample> kept_;
};

TEST_P(DetailsInAGraph, MayBeKeptBeyondATracker) {
  const Graph graph = scenes().add(finder().graph()).add(nodes::Track()).add(Delay());
  for (const Sample& sample : results_of(graph)) {
    expect_own_mask(sample, sample.objects()[0]);
  }
}

TEST_P(DetailsInAGraph, OfSeveralBranchesAreJoined) {
  Graph graph = Graph().add("scenes", scenes());
  const std::array branches{namer({"r", "g", "b"}).graph(), finder().graph(),
                            finder().graph().add(namer().second_stage()), embedder().graph()};
  for (std::size_t index = 0; index < branches.size(); ++index) {
    const std::string name = fmt::format("branch{}", index);
    graph.insert(name, branches[index]).connect("scenes", name);
  }
  graph.insert("join", nodes::Join());
  for (std::size_t index = 0; index < branches.size(); ++index) {
    graph.connect(fmt::format("branch{}", index), "join");
  }
  for (const Sample& sample : results_of(graph)) {
    EXPECT_EQ(sample.details().classes().size(), 3);
    EXPECT_EQ(best_label(sample.details()).size(), 1);
    EXPECT_EQ(sample.details().embedding().size(), 3);
    std::vector<std::string> labels;
    for (const Object& object : sample.objects()) {
      expect_own_mask(sample, object);
      labels.push_back(
          fmt::format("{} {}", sample.label(object), best_label(sample.details(object))));
    }
    EXPECT_THAT(labels, ElementsAre("red ", "green ", "red reddish", "green greenish"));
  }
}

TEST(Families, AUsersOwnIsAskedFirst) {
  ModelBuilder builder;
  const std::string output = add_colour_means(builder);
  builder.output(output, {1, 3}, DataType::Float32);
  builder.metadata("maker", "this test");
  EXPECT_EQ(open_model(builder).task(), Task::Embed);

  static std::atomic<const char*> labels = R"(["r", "g", "b"])";
  register_family([](const NetworkInfo& network) -> std::optional<std::string> {
    if (!network.metadata.contains("maker")) {
      return std::nullopt;
    }
    return fmt::format(R"({{"version": 1, "task": "classify", "family": "colours", "labels": {},
        "head": {{"output": "{}", "rule": "logits"}},
        "input": {{"width": 16, "height": 16, "fit": "stretch", "filter": "bilinear", "padding": 0,
                   "channels": "bgr", "divisor": 255, "mean": [0, 0, 0], "std": [1, 1, 1]}}}})",
                       labels.load(), network.outputs[0].name);
  });
  const Model model = open_model(builder);
  EXPECT_EQ(model.family(), "colours");
  const Sample result = model.run(picture({8, 8}, {0, 0, 8, 8}, {}), {.device = Device::cpu()});
  EXPECT_EQ(best_label(result.details()), "b");

  labels = R"(["r", "g"])";
  EXPECT_THAT([&] { open_model(builder); }, fails_with("model.mismatch", "has 2 labels"));
}

}  // namespace
}  // namespace zerohop::testing
