#include <thread>

#include "core/files.hpp"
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
