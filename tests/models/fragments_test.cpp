#include "core/cpu_device.hpp"
#include "engine/running.hpp"
#include "models/toys.hpp"
#include "support/devices.hpp"
#include "support/nodes.hpp"

namespace zerohop::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::UnorderedElementsAre;

constexpr int kFrames = 7;
const RunOptions kOptions{.batch = 3};

/// In each frame the red square is a cell further right.
FrameSource moving_scene() {
  FrameSource source({kFrames});
  source.size = kScene;
  source.gives_image = true;
  source.fill = [](Sample& sample) {
    const auto x = static_cast<float>(16 * sample.frame());
    sample.set_image(picture(kScene, {x, 16, x + 16, 32}, kGreen));
  };
  return source;
}

/// One frame of the scene's size, whose image shows `region`.
FrameSource showing(const Image& image, Box region) {
  FrameSource source({1});
  source.size = kScene;
  source.gives_image = true;
  source.fill = [=](Sample& sample) { sample.set_image(image, region); };
  return source;
}

/// It keeps its neighbours from fusing, and brings their tensor to the host and back.
Step spy_on(const TensorSpec& tensor) {
  return Step({.name = "spy", .needs_tensors = {tensor.name}});
}

Graph in_steps(const Model& model, bool split_before, bool split_after) {
  Graph graph = model.preprocess();
  if (split_before) {
    graph.add(spy_on(model.input_specs()[0]));
  }
  graph.add(model.inference());
  if (split_after) {
    graph.add(spy_on(model.output_specs()[0]));
  }
  return graph.add(model.postprocess());
}

Graph whole(const Graph& source, const Graph& work) {
  return Graph().add(source).add(work).add(nodes::Output());
}

class Fragments : public DeviceTest {
 protected:
  Fragments() { build_cell_finder(builder); }

  std::vector<Sample> results_of(const Graph& source, const Graph& work) const {
    auto run = build_on(shared_device(), whole(source, work), kOptions);
    std::vector<Sample> results = pull_all(run);
    const HotAllocations hot = run.stats().hot_allocations;
    EXPECT_EQ(hot.device + hot.pinned + hot.host, 0);
    return results;
  }

  ModelBuilder builder;
};
ZEROHOP_TEST_ON_EVERY_DEVICE(Fragments);

TEST_P(Fragments, GiveTheSameObjectsFusedOrNot) {
  const Model model = open_model(builder);
  const std::vector<Sample> expected = results_of(moving_scene(), model.graph());
  ASSERT_EQ(expected.size(), kFrames);
  EXPECT_THAT(boxes_of(expected[2]), UnorderedElementsAre(kRed, kGreen));

  for (const int splits : {0, 1, 2, 3}) {
    const std::vector<Sample> results =
        results_of(moving_scene(), in_steps(model, (splits & 1) != 0, (splits & 2) != 0));
    ASSERT_EQ(results.size(), kFrames);
    for (int frame = 0; frame < kFrames; ++frame) {
      EXPECT_TRUE(std::ranges::equal(results[frame].objects(), expected[frame].objects()))
          << splits;
      EXPECT_EQ(*results[frame].labels(), (Labels{"red", "green"}));
      EXPECT_THAT(results[frame].tensors(), IsEmpty());
    }
  }
}

TEST_P(Fragments, PreprocessGivesTheNetworksInputAsTheFileDeclaresIt) {
  const Model model = open_model(builder);
  const Sample result = results_of(moving_scene(), model.preprocess()).at(2);
  const Tensor& input = result.tensor(model.input_specs()[0].name);
  ASSERT_TRUE(input.fits(model.input_specs()[0]));
  const auto red_at = [&](int x, int y) { return input.data<float>()[y * 64 + x]; };
  EXPECT_FLOAT_EQ(red_at(0, 0), 114.0F / 255);
  EXPECT_FLOAT_EQ(red_at(20, 28), 1);
  EXPECT_FLOAT_EQ(red_at(50, 36), 0);
}

TEST_P(Fragments, ANodeBetweenThemMayChangeTheTensors) {
  const Model model = open_model(builder);
  const TensorSpec head = model.output_specs()[0];
  const Step forget_red({.needs_tensors = {head.name}, .gives_tensors = {head}},
                        [head](Sample& sample, NodeContext& /*context*/) {
                          std::vector<float> values = elements_of(sample.tensor(head.name));
                          std::fill_n(values.begin() + 4 * head.shape[2], head.shape[2], 0);
                          sample.set_tensor(head.name, tensor_of(head.shape, values));
                        });
  const Graph work =
      model.preprocess().add(model.inference()).add(forget_red).add(model.postprocess());
  EXPECT_THAT(boxes_of(results_of(moving_scene(), work).at(0)), ElementsAre(kGreen));
}

TEST_P(Fragments, BoxesAreInTheSourcesPixelsWhateverTheImageShows) {
  const Model model = open_model(builder);
  for (const Graph& work : {model.graph(), in_steps(model, true, true)}) {
    const auto found_in = [&](const Image& image, Box region) {
      return boxes_of(results_of(showing(image, region), work).at(0));
    };
    const Image halved = picture({64, 32}, {16, 8, 24, 16}, {48, 16, 56, 24});
    EXPECT_THAT(found_in(halved, {0, 0, 128, 64}), UnorderedElementsAre(kRed, kGreen));

    const Image stretched = picture({64, 64}, {16, 16, 24, 24}, {});
    EXPECT_THAT(found_in(stretched, {0, 0, 128, 64}), ElementsAre(Box{32, 16, 48, 24}));

    // The red cell lies half in a bar.
    const Image letterboxed = picture({64, 64}, {0, 16, 8, 24}, {});
    EXPECT_THAT(found_in(letterboxed, {0, -40, 128, 88}), ElementsAre(Box{0, 0, 16, 8}));

    const Image cropped = picture({64, 32}, {}, {32, 0, 40, 8});
    EXPECT_THAT(found_in(cropped, {64, 32, 128, 64}), ElementsAre(Box{96, 32, 104, 40}));
  }
}

TEST_P(Fragments, StandaloneNodesMayStandInForPreprocess) {
  const Model model = open_model(builder);
  Graph work;
  work.add(nodes::Resize{.size = model.input_size(), .fit = nodes::ResizeFit::Letterbox})
      .add(nodes::Normalize())
      .add(model.inference())
      .add(model.postprocess());
  EXPECT_THAT(boxes_of(results_of(moving_scene(), work).at(2)), UnorderedElementsAre(kRed, kGreen));
}

TEST_P(Fragments, PushedTensorsGetBoxesInTheInputsPixels) {
  const Model model = open_model(builder);
  std::vector<float> pixels(std::size_t{3} * 64 * 64);
  for (int y = 8; y < 16; ++y) {
    std::fill_n(pixels.begin() + y * 64 + 24, 8, 1);
  }
  const nodes::Input input{.tensors = {{"mine", DataType::Float32, {1, 3, 64, 64}}}};
  auto run =
      build_on(shared_device(), whole(input, model.inference().add(model.postprocess())), kOptions);
  run.push(Tensors{{"mine", tensor_of({1, 3, 64, 64}, pixels)}});
  run.close_input();
  EXPECT_THAT(boxes_of(run.pull().sample), ElementsAre(Box{24, 8, 32, 16}));
}

class ModelPlan : public ::testing::Test {
 protected:
  ModelPlan() { build_cell_finder(builder); }

  static ExecutionPlan plan_of(const Graph& work, Device device = Device::cpu()) {
    return whole(nodes::Input(), work).execution_plan({.device = device, .batch = 2});
  }

  static std::vector<PlanStep> model_steps(const ExecutionPlan& plan) {
    std::vector<PlanStep> steps = plan.steps;
    std::erase_if(steps, [](const PlanStep& step) { return step.choices.empty(); });
    return steps;
  }

  ModelBuilder builder;
};

TEST_F(ModelPlan, OnlyNeighboursOfOneModelFuse) {
  const Model model = open_model(builder);
  for (const Graph& work : {model.graph(), in_steps(model, false, false)}) {
    const std::vector<PlanStep> steps = model_steps(plan_of(work));
    ASSERT_EQ(steps.size(), 1);
    EXPECT_THAT(steps[0].fused, ElementsAre("preprocess", "inference", "postprocess"));
    EXPECT_EQ(steps[0].choices[0].choice, "yolov8");
  }
  EXPECT_EQ(model_steps(plan_of(in_steps(model, true, true))).size(), 3);

  const Model strict = open_model(builder, {.confidence = 0.9F});
  const std::vector<PlanStep> steps =
      model_steps(plan_of(model.preprocess().add(model.inference()).add(strict.postprocess())));
  ASSERT_EQ(steps.size(), 2);
  EXPECT_THAT(steps[0].fused, ElementsAre("preprocess", "inference"));
  EXPECT_THAT(steps[1].fused, IsEmpty());
}

TEST_F(ModelPlan, ShowsTheNativeEngineWithoutAGpuAndNoPath) {
  const ExecutionPlan plan = plan_of(open_model(builder).graph(), Device::cuda());
  const PlanStep step = model_steps(plan).at(0);
  const Shape input{1, 3, 64, 64};
  const native::Plan compiled = native::compile(*builder.load(), {&input, 1}, 2);
  EXPECT_THAT(backends_in(step.choices), HasSubstr("native: FP16"));
  ASSERT_EQ(step.layers.size(), compiled.steps.size());
  EXPECT_THAT(step.layers[1], HasSubstr("dense"));
  EXPECT_EQ(step.bytes, compiled.arena_bytes + compiled.constants.size());

  ModelBuilder elsewhere;
  build_cell_finder(elsewhere);
  EXPECT_EQ(plan_of(open_model(elsewhere).graph(), Device::cuda()).digest(), plan.digest());
}

// So that a GPU is not the first to run the toy through the engine.
TEST_F(ModelPlan, TheEnginesInterpreterAgreesOnTheToy) {
  const auto cpu = open_cpu();
  const auto queue = cpu->make_queue(Priority::Normal);
  const Shape shape{1, 3, 64, 64};
  const std::vector<Values> items = make_items(3, shape);
  const auto file = builder.load();
  EXPECT_LT(worst_error(run_items(*queue, *open_native(*queue, *file, shape, 3), items),
                        reference_results(file, shape, items)),
            0.001);
}

TEST_F(ModelPlan, SaysWhyTheEngineIsPassedOver) {
  ModelBuilder odd;
  odd.output(odd.node("Abs", {odd.input({1, 4})}), 2);
  const auto plan_with = [&](Backend backend, Device device) {
    const Model model = open_model(odd, {.backend = backend});
    return whole(nodes::Input{.tensors = model.input_specs()}, model.inference())
        .execution_plan({.device = device});
  };
  EXPECT_THAT(plan_with(Backend::Auto, Device::cuda()).to_json(),
              AllOf(HasSubstr("the native engine lacks Abs"), Not(HasSubstr("model.onnx"))));
  EXPECT_THAT([&] { plan_with(Backend::Native, Device::cuda()); },
              fails_with("model.operator", "Abs"));
  EXPECT_THAT([&] { plan_with(Backend::Native, Device::cpu()); }, fails_with("misconfig.backend"));
}

TEST_F(ModelPlan, EveryFragmentIsSavedWithItsOptionsAndStillFuses) {
  const Model model = open_model(builder, {.backend = Backend::OnnxRuntime,
                                           .precision = Precision::Fp32,
                                           .size = Size{64, 64},
                                           .confidence = 0.3F,
                                           .iou = 0.6F,
                                           .max_objects = 9,
                                           .agnostic_nms = true,
                                           .classes = {"go"},
                                           .labels = {"stop", "go"}});
  for (const Graph& work : {model.graph(), in_steps(model, false, false)}) {
    const Graph graph = whole(nodes::Input(), work).set_options({.device = Device::cpu()});
    const std::string text = graph.to_json();
    const Graph loaded = Graph::from_json(text);
    EXPECT_EQ(loaded.to_json(), text);
    EXPECT_EQ(loaded.execution_plan().digest(), graph.execution_plan().digest());
    const Sample result = loaded.run({scene()}).at(0);
    ASSERT_THAT(boxes_of(result), ElementsAre(kGreen));
    EXPECT_EQ(result.label(result.objects()[0]), "go");
  }
}

TEST_F(ModelPlan, ADetectorExportedForABatchTakesSingleItems) {
  ModelBuilder pairs;
  build_cell_finder(pairs, 2);
  const Graph graph = whole(nodes::Input(), in_steps(open_model(pairs), true, true))
                          .set_options({.device = Device::cpu(), .batch = 3});
  EXPECT_THAT(boxes_of(graph.run({scene()}).at(0)), UnorderedElementsAre(kRed, kGreen));
}

}  // namespace
}  // namespace zerohop::testing
