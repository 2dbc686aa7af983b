#include "zerohop/device.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/open_device.hpp"
#include "core/options.hpp"
#include "zerohop/error.hpp"

namespace zerohop {
namespace {

constexpr std::string_view kAllGpus = "cuda:all";

}  // namespace

Device Device::parse(std::string_view text) {
  if (text == "auto") {
    return {};
  }
  if (text == "cpu") {
    return cpu();
  }
  if (text == "cuda") {
    return cuda();
  }
  if (text == kAllGpus || text.find(',') != std::string_view::npos) {
    throw Error("misconfig.option", fmt::format("'{}' is not one device", text),
                "name one; only a run can use several");
  }
  constexpr std::string_view kPrefix = "cuda:";
  if (text.starts_with(kPrefix)) {
    const char* const last = text.data() + text.size();
    int index = 0;
    const auto [end, status] = std::from_chars(text.data() + kPrefix.size(), last, index);
    if (status == std::errc() && end == last && index >= 0) {
      return cuda(index);
    }
  }
  throw Error("misconfig.option", fmt::format("'{}' is not a device", text),
              "use auto, cpu, cuda or cuda:N");
}

std::string to_string(Device device) {
  switch (device.kind) {
    case DeviceKind::Auto:
      return "auto";
    case DeviceKind::Cpu:
      return "cpu";
    case DeviceKind::Cuda:
      return fmt::format("cuda:{}", device.index);
  }
  return {};
}

Devices::Devices(std::vector<Device> list) : list_(std::move(list)) {
  require_within<std::size_t>("the number of devices", list_.size(), 1, kMostDevices);
  const auto is_unlike = [&](Device one) {
    return one.kind != kind() || one.kind == DeviceKind::Auto;
  };
  if (list_.size() > 1 && std::ranges::any_of(list_, is_unlike)) {
    throw Error("misconfig.option", fmt::format("a run cannot be spread over {}", to_string(*this)),
                "list GPUs alone, as in cuda:0,cuda:1");
  }
}

Devices Devices::all_gpus() {
  Devices all;
  all.list_.clear();
  return all;
}

Devices Devices::parse(std::string_view text) {
  if (text == kAllGpus) {
    return all_gpus();
  }
  std::vector<Device> list;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(',', start), text.size());
    list.push_back(Device::parse(text.substr(start, end - start)));
    start = end + 1;
  }
  return Devices(std::move(list));
}

std::string to_string(const Devices& devices) {
  std::vector<std::string> names(devices.list().size());
  std::ranges::transform(devices.list(), names.begin(), [](Device one) { return to_string(one); });
  return names.empty() ? std::string(kAllGpus) : fmt::to_string(fmt::join(names, ","));
}

}  // namespace zerohop
