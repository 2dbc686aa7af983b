// Failures of the machine itself. compute-sanitizer counts each refused CUDA call as an error, so
// leave GpuFaults out under it; the other sanitizers do not start under a limit on memory.

#include <cstdlib>
#include <fstream>
#include <iostream>

#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include "core/cpu_device.hpp"
#include "core/implementations.hpp"
#include "core/shared_library.hpp"
#include "core/worker_pool.hpp"
#include "media/gpu_jpeg_decoder.hpp"
#include "support/checks.hpp"
#include "support/devices.hpp"
#include "support/nodes.hpp"
#include "zerohop/nodes.hpp"

namespace zerohop::testing {
namespace {

constexpr std::size_t kGibibyte = std::size_t{1} << 30;

void allow_more_memory(std::size_t bytes) {
  std::size_t pages_in_use = 0;
  std::ifstream("/proc/self/statm") >> pages_in_use;
  const rlim_t most = pages_in_use * getpagesize() + bytes;
  const rlimit limit{most, most};
  setrlimit(RLIMIT_AS, &limit);
}

/// Through the room for their stacks, because the limit on threads does not bind root.
void allow_more_threads(int count) {
  constexpr std::size_t kStack = 2 * kGibibyte;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStack);
  pthread_setattr_default_np(&attributes);
  allow_more_memory(count * kStack + kStack / 2);
}

/// Calls `work` in a child process, where it may set limits.
void expect_in_child(const std::function<void()>& work, const std::string& code) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto child = [&] {
    try {
      work();
    } catch (const Error& error) {
      std::cerr << error.what();
    }
    std::_Exit(0);
  };
  EXPECT_EXIT(child(), ::testing::ExitedWithCode(0), code);
}

void run_through(const Step& step) {
  const Graph graph = Graph().add(FrameSource({1000})).add(step).add(nodes::Output());
  graph.build({.device = Device::cpu()}).wait();
}

TEST(HostFaults, ARunThatCannotStartItsThreadsFailsAndDoesNotHang) {
  for (const int threads : {0, 2}) {
    const auto work = [threads] {
      allow_more_threads(threads);
      run_through(Step({.name = "step"}));
    };
    expect_in_child(work, "resource.threads");
  }
}

TEST(HostFaults, WorkersThatCannotAllStartEndThoseThatDid) {
  const auto work = [] {
    allow_more_threads(2);
    const WorkerPool workers(5);
  };
  expect_in_child(work, "resource.threads");
}

TEST(HostFaults, ANodeThatRunsOutOfMemoryFailsTheRun) {
  const std::array<Step::Visit, 2> greedy{
      [](Sample& /*sample*/, NodeContext& context) { context.acquire(16 * kGibibyte); },
      [](Sample& sample, NodeContext& /*context*/) {
        sample.set_attribute("text", std::string(16 * kGibibyte, 'x'));
      }};
  for (const Step::Visit& visit : greedy) {
    const auto work = [&] {
      allow_more_memory(4 * kGibibyte);
      run_through(Step({.name = "greedy"}, visit));
    };
    expect_in_child(work, "resource.memory");
  }
}

TEST(HostFaults, ALibraryThatLacksAFunctionIsNamed) {
  const SharedLibrary library("libm.so.6");
  ASSERT_TRUE(library.is_loaded());
  EXPECT_THAT([&] { library.function<void (*)()>("OrtGetApiBase"); },
              fails_with("resource.library", "OrtGetApiBase"));
}

TEST(HostFaults, AskingADeviceForAnOperationThatItLacksIsOurOwnFault) {
  const auto cpu = open_cpu();
  const auto queue = cpu->make_queue(Priority::Normal);
  EXPECT_THAT([&] { make_on<GpuJpegDecoder>(*queue); }, fails_with("internal.bug", "cpu"));
}

class GpuFaults : public DeviceTest {
 protected:
  void expect_usable() const {
    const std::vector values{1, 2, 3};
    EXPECT_EQ(download<int>(upload(values)), values);
  }
};
ZEROHOP_TEST_ON(GpuFaults, "cuda");

TEST_P(GpuFaults, RunningOutOfMemoryLeavesTheGpuUsable) {
  EXPECT_THAT([&] { device().allocate(1024 * kGibibyte, Purpose::Device); },
              fails_with("resource.gpu_memory"));
  expect_usable();
}

TEST_P(GpuFaults, ARefusedCallLeavesTheGpuUsable) {
  const auto never_recorded = device().make_fence();
  const auto recorded = device().make_fence();
  queue().record(*recorded);
  recorded->wait();
  EXPECT_THAT([&] { recorded->seconds_since(*never_recorded); },
              fails_with("runtime.cuda", "time a batch"));
  expect_usable();
}

}  // namespace
}  // namespace zerohop::testing
