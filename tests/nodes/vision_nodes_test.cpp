// tests/python holds the CPU's results to outside oracles. Here each device must give the same.

#include <algorithm>
#include <cstring>
#include <random>

#include "core/cpu_device.hpp"
#include "core/image_layout.hpp"
#include "support/devices.hpp"
#include "support/images.hpp"
#include "support/nodes.hpp"
#include "zerohop/zerohop.hpp"

namespace zerohop::testing {
namespace {

constexpr std::int64_t kAny = Shape::kDynamic;
constexpr nodes::VoxelGrid kGrid{{-1, -1, -1}, {1, 1, 1}, {0.1F, 0.2F, 1}};

class VisionNodes : public DeviceTest {
 protected:
  Tensor noise(const Shape& shape) {
    const Tensor tensor = Tensor::allocate(DataType::Float32, shape);
    std::generate_n(tensor.data<float>(), shape.elements(), [this] { return normal_(random_); });
    return tensor;
  }

  /// Pushes go to two streams in turn. Tensors that are named in `loose` may differ by rounding.
  void expect_as_on_cpu(nodes::Input input, const Graph& steps, const std::vector<Payload>& pushes,
                        const std::vector<std::string>& loose = {}) const {
    input.streams = 2;
    const Graph graph = Graph(input).add(steps).add(nodes::Output());
    const auto results_on = [&](const std::shared_ptr<DeviceContext>& device) {
      auto run = build_on(device, graph, {.batch = 3, .queue_depth = 64});
      for (int index = 0; index < std::ssize(pushes); ++index) {
        run.push(pushes[index], {.stream = index % 2});
      }
      run.close_input();
      std::vector<Sample> results = pull_all(run);
      std::ranges::stable_sort(results, {}, &Sample::stream);
      return results;
    };
    const std::vector<Sample> expected = results_on(open_cpu());
    const std::vector<Sample> seen = results_on(shared_device());
    ASSERT_EQ(seen.size(), pushes.size());
    for (std::size_t index = 0; index < seen.size(); ++index) {
      for (const auto& [name, tensor] : expected[index].tensors()) {
        SCOPED_TRACE(name);
        expect_equal(seen[index].tensor(name), tensor, std::ranges::count(loose, name) > 0);
      }
    }
  }

 private:
  static void expect_equal(const Tensor& seen, const Tensor& expected, bool is_loose) {
    ASSERT_EQ(seen.shape(), expected.shape());
    const std::int64_t count = expected.shape().elements();
    if (!is_loose) {
      EXPECT_EQ(std::memcmp(seen.data<void>(), expected.data<void>(), count * size_of(seen.type())),
                0);
      return;
    }
    for (std::int64_t index = 0; index < count; ++index) {
      ASSERT_NEAR(seen.data<float>()[index], expected.data<float>()[index], 1e-3);
    }
  }

  std::mt19937 random_{1};
  std::normal_distribution<float> normal_{0, 0.6F};
};

TEST_P(VisionNodes, PointsAndTheCamerasMotion) {
  const Image scene = noise_image(Layout::Gray, {260, 200}, 1);
  std::vector<Payload> frames;
  frames.reserve(16);
  for (int frame = 0; frame < 16; ++frame) {
    frames.emplace_back(
        cropped(scene, frame / 2, frame % 2 + frame / 4, {frame < 12 ? 200 : 150, 160}));
  }
  const Graph steps = Graph(nodes::FindCorners{.max_points = 99})
                          .add(nodes::TrackPoints{.max_points = 600, .levels = 2})
                          .add(nodes::CameraMotion());
  expect_as_on_cpu({}, steps, frames);
}

TEST_P(VisionNodes, VoxelsOfSweepsThatGrow) {
  std::vector<Payload> sweeps;
  for (const int points : {50, 0, 4000, 1, 30000, 700}) {
    sweeps.emplace_back(Tensors{{"sweep", noise({points, 4})}});
  }
  const Graph steps = Graph(nodes::Voxelize{kGrid, 5, 300}).add(nodes::BirdsEye{kGrid});
  expect_as_on_cpu({.tensors = {{"sweep", DataType::Float32, {kAny, 4}}}}, steps, sweeps);
}

TEST_P(VisionNodes, PillarsAndPooledFrustums) {
  const std::vector<TensorSpec> specs{{"sweep", DataType::Float32, {900, 3}},
                                      {"pillar_features", DataType::Float32, {200, 7}},
                                      {"geometry", DataType::Float32, {2, 9, 4, 5, 3}},
                                      {"depth", DataType::Float32, {2, 9, 4, 5}},
                                      {"features", DataType::Float32, {2, 19, 4, 5}}};
  std::vector<Payload> pushes(5, Tensors());
  for (Payload& push : pushes) {
    for (const TensorSpec& spec : specs) {
      std::get<Tensors>(push).emplace(spec.name, noise(spec.shape));
    }
  }
  const Graph steps = Graph(nodes::Voxelize{kGrid, 4, 200})
                          .add(nodes::PillarScatter{kGrid})
                          .add(nodes::BEVPoolPlan{kGrid})
                          .add(nodes::BEVPool{kGrid});
  // Only a GPU adds up in another order.
  const bool is_gpu = shared_device()->device().kind == DeviceKind::Cuda;
  expect_as_on_cpu({.tensors = specs}, steps, pushes,
                   is_gpu ? std::vector<std::string>{"bev"} : std::vector<std::string>());
}

TEST_P(VisionNodes, Proposals) {
  const std::vector<TensorSpec> specs{{"a", DataType::Float32, {1, 3, 20, 30}},
                                      {"b", DataType::Float32, {1, 3, 2, 3}},
                                      {"da", DataType::Float32, {1, 12, 20, 30}},
                                      {"db", DataType::Float32, {1, 12, 2, 3}}};
  std::vector<Payload> pushes(4, Tensors());
  for (Payload& push : pushes) {
    for (const TensorSpec& spec : specs) {
      std::get<Tensors>(push).emplace(spec.name, noise(spec.shape));
    }
  }
  const nodes::RegionProposals node{.objectness = {"a", "b"},
                                    .deltas = {"da", "db"},
                                    .anchor_sizes = {{32}, {128}},
                                    .size = {120, 80},
                                    .max_per_level = 700,
                                    .iou = 0.5F};
  expect_as_on_cpu({.tensors = specs}, node, pushes, {"proposals", "proposal_scores"});
}

ZEROHOP_TEST_ON(VisionNodes, "late", "cuda", "cuda_mapped");

}  // namespace
}  // namespace zerohop::testing
