#include <numeric>

#include "support/checks.hpp"
#include "support/devices.hpp"

namespace zerohop::testing {
namespace {

using DeviceContract = DeviceTest;

TEST_P(DeviceContract, AFenceOrdersTwoQueues) {
  std::vector<int> values(1 << 18);
  std::iota(values.begin(), values.end(), 7);
  const Buffer first = upload(values);
  const Buffer second = device().allocate(first.size(), Purpose::Device);
  const auto producer = device().make_queue(Priority::High);
  const auto fence = device().make_fence();

  producer->copy(first, second);
  producer->record(*fence);
  queue().wait(*fence);

  EXPECT_EQ(download<int>(second), values);
}

TEST_P(DeviceContract, CountsTheBytesThatCrossBetweenHostAndDevice) {
  const Buffer buffer = upload(std::vector<int>(100));
  download<int>(buffer.slice(0, 40));

  const bool separate = device().is_asynchronous();
  EXPECT_EQ(device().counters().bytes_to_device, separate ? 400 : 0);
  EXPECT_EQ(device().counters().bytes_to_host, separate ? 40 : 0);
}

TEST_P(DeviceContract, CountsAllocationsOutsideWarmUpAlone) {
  const auto hot_allocations = [this] {
    const DeviceCounters& counters = device().counters();
    return counters.hot_device_allocations + counters.hot_pinned_allocations +
           counters.hot_host_allocations;
  };
  {
    const WarmUp warm_up;
    device().allocate(16, Purpose::Device);
  }
  EXPECT_EQ(hot_allocations(), 0);

  device().allocate(16, Purpose::Device);
  device().allocate(16, Purpose::Staging);
  EXPECT_EQ(hot_allocations(), 2);
}

ZEROHOP_TEST_ON_EVERY_DEVICE(DeviceContract);

TEST(DeviceName, RoundTripsAndRefusesTheRest) {
  for (const char* name : {"auto", "cpu", "cuda:0", "cuda:12"}) {
    EXPECT_EQ(to_string(Device::parse(name)), name);
  }
  EXPECT_EQ(Device::parse("cuda"), Device::cuda(0));
  for (const char* name : {"", "gpu", "cuda:", "cuda:-1", "cuda:1x", "cuda:99999999999"}) {
    EXPECT_THAT([&] { Device::parse(name); }, fails_with("misconfig.option")) << name;
  }
}

}  // namespace
}  // namespace zerohop::testing
