#pragma once

#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "core/device_context.hpp"

namespace zerohop::testing {

/// A contract test that runs once on each device: "cpu", "late" (see late_device.hpp), "cuda" and
/// "cuda_mapped". Without a GPU the last two are skipped, or fail if ZEROHOP_REQUIRE_GPU is set.
class DeviceTest : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override;

  DeviceContext& device() const { return *device_; }
  const std::shared_ptr<DeviceContext>& shared_device() const { return device_; }
  /// For each of a test's several runs: one that has ended leaves its device's waits cancelled.
  static std::shared_ptr<DeviceContext> fresh_device();
  Queue& queue() const { return *queue_; }

  /// Both wait until the copy, and all that was enqueued before it, is done.
  Buffer to_device(const Buffer& host, Purpose purpose = Purpose::Device) const;
  Buffer to_host(const Buffer& buffer) const;

  template <class T>
  Buffer upload(const std::vector<T>& values, Purpose purpose = Purpose::Device) const {
    const Buffer host = Buffer::allocate(values.size() * sizeof(T));
    std::memcpy(host.data(), values.data(), host.size());
    return to_device(host, purpose);
  }

  template <class T>
  std::vector<T> download(const Buffer& buffer) const {
    const Buffer host = to_host(buffer);
    const std::span<const T> values(host.as<T>(), host.size() / sizeof(T));
    return {values.begin(), values.end()};
  }

 private:
  std::shared_ptr<DeviceContext> device_;
  std::unique_ptr<Queue> queue_;
};

}  // namespace zerohop::testing

#define ZEROHOP_TEST_ON(Suite, ...)                                        \
  INSTANTIATE_TEST_SUITE_P(Devices, Suite, ::testing::Values(__VA_ARGS__), \
                           [](const auto& test) { return test.param; })

#define ZEROHOP_TEST_ON_EVERY_DEVICE(Suite) \
  ZEROHOP_TEST_ON(Suite, "cpu", "late", "cuda", "cuda_mapped")
