#include "support/devices.hpp"

#include <cstdlib>

#include "core/cpu_device.hpp"
#include "core/open_device.hpp"
#include "support/late_device.hpp"
#include "zerohop/error.hpp"

namespace zerohop::testing {
namespace {

std::shared_ptr<DeviceContext> open_named(const std::string& name) {
  if (name == "cpu") {
    return open_cpu();
  }
  if (name == "late") {
    return open_late_device(1);
  }
  const MemoryMode memory = name == "cuda_mapped" ? MemoryMode::Mapped : MemoryMode::Discrete;
  return open_device(Device::cuda(), memory).context;
}

}  // namespace

void DeviceTest::SetUp() {
  try {
    device_ = open_named(GetParam());
  } catch (const Error& error) {
    ASSERT_EQ(std::getenv("ZEROHOP_REQUIRE_GPU"), nullptr) << error.what();
    GTEST_SKIP() << error.cause();
  }
  queue_ = device_->make_queue(Priority::Normal);
}

std::shared_ptr<DeviceContext> DeviceTest::fresh_device() {
  return open_named(GetParam());
}

Buffer DeviceTest::to_device(const Buffer& host, Purpose purpose) const {
  Buffer buffer = device_->allocate(host.size(), purpose);
  queue_->copy(host, buffer);
  queue_->synchronize();
  return buffer;
}

Buffer DeviceTest::to_host(const Buffer& buffer) const {
  Buffer host = Buffer::allocate(buffer.size());
  queue_->copy(buffer, host);
  queue_->synchronize();
  return host;
}

}  // namespace zerohop::testing
