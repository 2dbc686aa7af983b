#include <cstring>
#include <random>

#include "core/cpu_device.hpp"
#include "support/checks.hpp"
#include "support/late_device.hpp"
#include "support/nodes.hpp"

// Random chains of host and device nodes that each add one to a frame's pixel. A missing fence, a
// missing copy or a buffer released too soon gives a wrong sum or a sanitizer report.

namespace zerohop::testing {
namespace {

constexpr Size kOnePixel{1, 1};

std::uint8_t first_value(int stream, std::int64_t frame) {
  return static_cast<std::uint8_t>(std::int64_t{stream} * 50 + frame * 3);
}

class AddOne final : public Node {
 public:
  explicit AddOne(Place place) : place_(place) {}

  Contract contract() const override {
    return {.place = place_, .needs_image = Need::Yes, .gives_image = true};
  }

  void open(NodeContext& context) override {
    pool_ = &StageContext::of(context).add_result_pool(Purpose::Device);
  }

  void process(std::span<Sample> batch, NodeContext& context) override {
    std::vector<std::pair<const std::uint8_t*, std::uint8_t*>> jobs;
    for (Sample& sample : batch) {
      EXPECT_TRUE(place_ == Place::Device || sample.image().buffer().host_readable());
      const Buffer sum = pool_->acquire(3);
      jobs.emplace_back(sample.image().buffer().as<std::uint8_t>(), sum.as<std::uint8_t>());
      sample.set_image(Image::from_rgb(sum, kOnePixel));
      context.emit(std::move(sample));
    }
    // Only now, when the node itself holds neither buffer.
    StageContext::of(context).queue().submit([jobs] {
      for (const auto& [from, to] : jobs) {
        std::memset(to, *from + 1, 3);
      }
    });
  }

 private:
  Place place_;
  BufferPool* pool_ = nullptr;
};

struct Trial {
  explicit Trial(unsigned seed) : random(seed) {
    device = seed % 4 == 0 ? open_cpu() : open_late_device(seed);
    options.batch = 1 + below(6);
    options.batch_timeout = std::chrono::microseconds(below(500));
    lengths.resize(1 + below(4));
    for (std::int64_t& length : lengths) {
      length = below(40);
    }

    FrameSource source(lengths);
    source.size = kOnePixel;
    source.gives_image = true;
    source.fill = [](Sample& sample) {
      const Buffer pixel = Buffer::allocate(3);
      std::memset(pixel.data(), first_value(sample.stream(), sample.frame()), 3);
      sample.set_image(Image::from_rgb(pixel, kOnePixel));
    };
    graph.add(source);
    additions = 1 + below(5);
    for (int node = 0; node < additions; ++node) {
      graph.add(AddOne(below(3) == 0 ? Place::Host : Place::Device));
      if (below(3) == 0) {
        graph.add(Step({.place = below(2) == 0 ? Place::Host : Place::Device,
                        .prefers_full_batches = below(2) == 0}));
      }
    }
  }

  int below(int limit) { return static_cast<int>(random() % limit); }

  std::mt19937 random;
  std::shared_ptr<DeviceContext> device;
  RunOptions options;
  std::vector<std::int64_t> lengths;
  int additions = 0;
  Graph graph;
};

Step image_output() {
  return Step({.role = Role::Output, .needs_image = Need::Yes});
}

TEST(Ordering, EveryFrameArrivesOnceInOrderWithTheRightValue) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    Trial trial(seed);
    auto run = build_on(trial.device, trial.graph.add(image_output()), trial.options);

    std::vector<std::int64_t> seen(trial.lengths.size());
    std::pair<std::int64_t, int> previous{-1, 0};
    for (const Sample& sample : run) {
      const std::pair position{sample.frame(), sample.stream()};
      ASSERT_LT(std::exchange(previous, position), position);
      const std::uint8_t sum = first_value(sample.stream(), sample.frame()) + trial.additions;
      ASSERT_EQ(*sample.image().buffer().as<std::uint8_t>(), sum);
      ++seen[sample.stream()];
    }
    EXPECT_EQ(seen, trial.lengths);
    const HotAllocations hot = run.stats().hot_allocations;
    EXPECT_EQ(hot.device + hot.pinned + hot.host, 0);
  }
}

TEST(Ordering, ARunStopsAtAnyMomentAndItsLoansOutliveIt) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    Trial trial(seed);
    Pulled last;
    {
      auto run = build_on(trial.device, trial.graph.add(image_output()), trial.options);
      for (int pulls = trial.below(20); pulls > 0; --pulls) {
        last = run.pull();
      }
    }
    if (last.status == PullStatus::Sample) {
      const std::uint8_t sum =
          first_value(last.sample.stream(), last.sample.frame()) + trial.additions;
      EXPECT_EQ(*last.sample.image().buffer().as<std::uint8_t>(), sum);
    }
  }
}

TEST(Ordering, AFailureAnywhereEndsTheRunWithThatError) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    Trial trial(seed);
    const std::int64_t longest = std::ranges::max(trial.lengths);
    if (longest == 0) {
      continue;
    }
    const Step faulty({.place = trial.below(2) == 0 ? Place::Host : Place::Device},
                      [at = trial.below(static_cast<int>(longest))](Sample& sample, NodeContext&) {
                        if (sample.frame() == at) {
                          throw Error("io.disk_full", "planted", "none");
                        }
                      });
    trial.graph.add(faulty).add(AddOne(Place::Device));
    auto run = build_on(trial.device, trial.graph, trial.options);
    EXPECT_THAT([&] { run.wait(); }, fails_with("io.disk_full", "planted"));
  }
}

}  // namespace
}  // namespace zerohop::testing
