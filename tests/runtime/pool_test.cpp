#include <algorithm>
#include <atomic>
#include <cstring>
#include <future>
#include <stdexcept>

#include "core/buffer_pool.hpp"
#include "core/cpu_device.hpp"
#include "core/worker_pool.hpp"
#include "support/checks.hpp"

namespace zerohop::testing {
namespace {

using namespace std::chrono_literals;

TEST(BufferPool, AnEmptyPoolSleepsUntilTheLastOwnerLetsGo) {
  const auto device = open_cpu();
  BufferPool pool(*device, Purpose::Device, {1, 1});
  Buffer loan = pool.acquire(8);
  Buffer part = loan.slice(4, 4);
  const std::byte* const memory = loan.data();
  auto waiter = std::async(std::launch::async, [&] { return pool.acquire(8).data(); });

  loan = {};
  EXPECT_EQ(waiter.wait_for(20ms), std::future_status::timeout);
  part = {};
  EXPECT_EQ(waiter.get(), memory);
}

TEST(BufferPool, CancellingWakesAWaiter) {
  const auto device = open_cpu();
  BufferPool pool(*device, Purpose::Device, {1, 1});
  const Buffer loan = pool.acquire(8);
  auto waiter = std::async(std::launch::async, [&] { pool.acquire(8); });

  device->cancel_waits();
  EXPECT_THROW(waiter.get(), Cancelled);
}

TEST(BufferPool, AllocatesOnlyForALargerSizeAndKeepsOldLoansValid) {
  const auto device = open_cpu();
  BufferPool pool(*device, Purpose::Device, {2, 2});
  const Buffer old = pool.acquire(1000);
  std::memset(old.data(), 7, old.size());
  pool.acquire(1000);
  pool.acquire(10);
  EXPECT_EQ(device->counters().hot_host_allocations, 1);

  const Buffer larger = pool.acquire(5000);
  std::memset(larger.data(), 9, larger.size());
  EXPECT_EQ(device->counters().hot_host_allocations, 2);
  EXPECT_EQ(std::count(old.as<char>(), old.as<char>() + old.size(), 7), 1000);
}

TEST(WorkerPool, DoesEachItemOnceAndPassesAFailureOn) {
  WorkerPool pool(4);
  std::vector<int> visits(100);
  for (int round = 0; round < 50; ++round) {
    pool.for_each(100, [&](int item, int /*worker*/) { ++visits[item]; });
  }
  EXPECT_THAT(visits, ::testing::Each(50));

  std::atomic<int> done = 0;
  const auto failing = [&](int item, int /*worker*/) {
    if (item == 3) {
      throw std::runtime_error("planted");
    }
    ++done;
  };
  EXPECT_THROW(pool.for_each(10, failing), std::runtime_error);
  EXPECT_EQ(done, 9);
}

}  // namespace
}  // namespace zerohop::testing
