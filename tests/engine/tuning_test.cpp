#include <array>
#include <set>
#include <thread>

#include "core/files.hpp"
#include "core/implementations.hpp"
#include "engine/models.hpp"
#include "engine/native/tuning_cache.hpp"
#include "engine/running.hpp"
#include "support/devices.hpp"

namespace zerohop::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;

const native::Choices kChoices{{"first layer", {"stem", ""}},
                               {"second", {"cudnn", std::string("3:\0\xFF{}", 6)}}};

TEST(TuningCache, KeepsAnyBytes) {
  const ScratchFolder folder;
  EXPECT_TRUE(native::load_choices(folder / "new/cache").empty());
  native::save_choices(folder / "new/cache", kChoices);
  EXPECT_EQ(native::load_choices(folder / "new/cache"), kChoices);
}

TEST(TuningCache, IsEmptyWhereverItIsCutOrChanged) {
  const ScratchFolder folder;
  const fs::path path = folder / "cache";
  native::save_choices(path, kChoices);
  const std::string whole = read_file(path);
  for (std::size_t at = 0; at < whole.size(); ++at) {
    std::string changed = whole;
    changed[at] ^= 1;
    for (const std::string& damaged : {whole.substr(0, at), changed}) {
      OutputFile(path.c_str()).write(damaged);
      EXPECT_TRUE(native::load_choices(path).empty()) << at;
    }
  }
}

class Tuning : public DeviceTest {
 protected:
  Tuning() { build_attention(model_, 4, 4); }

  auto open(const fs::path& cache, int batch = 2) const {
    return open_native(queue(), *model_.load(), shape_, batch, cache);
  }
  std::vector<Result> run(Network& network) const {
    return run_items(queue(), network, make_items(2, shape_));
  }

 private:
  ModelBuilder model_;
  Shape shape_{1, 16, 4, 4};
};
ZEROHOP_TEST_ON(Tuning, "cuda");

TEST_P(Tuning, IsCachedByShapeAndRebuiltWhenDamaged) {
  const ScratchFolder cache;
  const auto cold = open(cache.path());
  const auto warm = open(cache.path());
  EXPECT_THAT(cold->detail(), HasSubstr("tuned now and cached"));
  EXPECT_THAT(warm->detail(), HasSubstr("from the cache"));
  EXPECT_EQ(run(*warm), run(*cold));

  fs::resize_file(*fs::directory_iterator(cache / "native"), 100);
  EXPECT_THAT(open(cache.path())->detail(), HasSubstr("tuned now and cached"));
  EXPECT_THAT(open(cache.path(), 3)->detail(), HasSubstr("tuned now and cached"));
  EXPECT_THAT(open(cache.path())->detail(), HasSubstr("from the cache"));
}

/// Layers of usual widths, strides and windows, with ragged edges and residuals.
void build_assorted_layers(ModelBuilder& model, const Shape& shape, bool is_quantised) {
  const auto rounded = [&](const std::string& value) {
    return is_quantised ? model.rounded(value, 1.0F / 32) : value;
  };
  if (is_quantised) {
    model.quantize_weights();
  }
  std::string image = rounded(model.input(shape));
  int channels = static_cast<int>(shape[1]);
  for (const auto [filters, size, stride] : {std::array{16, 3, 1},
                                             {48, 3, 2},
                                             {48, 3, 1},
                                             {80, 1, 1},
                                             {96, 3, 1},
                                             {288, 3, 2},
                                             {288, 1, 1},
                                             {128, 5, 1}}) {
    const std::string next = model.silu(model.conv(image, channels, filters, size, stride));
    image = rounded(filters == channels ? model.node("Add", {image, next}) : next);
    channels = filters;
  }
  model.output(model.conv(image, channels, 20), 4);
}

/// A first layer and 1x1 layers, whose items fill no whole tile, with the other activations.
void build_light_layers(ModelBuilder& model, const Shape& shape) {
  const std::string stem = model.node("HardSwish", {model.conv(model.input(shape), 3, 16, 3, 2)});
  const std::string wide =
      model.node("Clip", {model.conv(stem, 16, 200), model.floats({}, {0}), model.floats({}, {6})});
  const std::string rows = model.node("Transpose", {wide}, {{"perm", Integers{0, 2, 3, 1}}});
  const std::string dense = model.node("MatMul", {rows, model.noise({200, 200}, 0.1F)});
  model.output(model.node("Add", {rows, model.node("Gelu", {dense})}), 4);
}

// The tuner passes over a wrong kernel, so the network's results would not show one.
TEST_P(Tuning, FindsEveryKernelOfOurOwnRight) {
  const auto expect_all_right = [this](const ModelBuilder& model, const Shape& shape) {
    std::set<std::string> families;
    const auto check = [&](const native::TrialResult& trial) {
      families.insert(trial.kernel.substr(0, trial.kernel.find(' ')));
      EXPECT_TRUE(trial.is_right || trial.kernel.starts_with("cudnn"))
          << trial.kernel << " on " << trial.signature;
    };
    const auto plan =
        std::make_shared<native::Plan>(native::compile(*model.load(), {&shape, 1}, 7));
    const auto network = make_on<native::NativeNetwork>(queue(), {.plan = plan, .on_trial = check});
    EXPECT_THAT(network->detail(), ::testing::Not(HasSubstr("plain kernel")));
    const bool is_hopper = ::testing::Value(device().name(), ::testing::ContainsRegex("H[12]00"));
    EXPECT_TRUE(families.contains("hopper") || !is_hopper);
  };
  for (const bool is_quantised : {false, true}) {
    const Shape shape{1, 32, 141, 150};
    ModelBuilder model;
    build_assorted_layers(model, shape, is_quantised);
    expect_all_right(model, shape);
  }
  ModelBuilder model(20);
  build_light_layers(model, {1, 3, 37, 45});
  expect_all_right(model, {1, 3, 37, 45});
}

TEST_P(Tuning, SaysWhenTheCacheCannotBeWritten) {
  const ScratchFolder folder;
  write_file_atomically(folder / "file", "");
  EXPECT_THAT(open(folder / "file")->detail(), HasSubstr("not cached"));
}

TEST_P(Tuning, LeavesOtherThreadsFreeToUseTheGpu) {
  const std::jthread neighbour([this](const std::stop_token& stop) {
    device().bind_thread();
    const auto own_queue = device().make_queue(Priority::High);
    while (!stop.stop_requested()) {
      EXPECT_NO_THROW({
        const Buffer staged = device().allocate(4096, Purpose::Staging);
        const Buffer block = device().allocate(4096, Purpose::Device);
        own_queue->copy(staged, block);
        own_queue->synchronize();
      });
      std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
  });
  const ScratchFolder cache;
  const std::vector<Result> first = run(*open(cache.path()));
  for (int round = 0; round < 5; ++round) {
    EXPECT_EQ(run(*open(cache.path())), first);
  }
}

}  // namespace
}  // namespace zerohop::testing
