#include "engine/cuda/cudnn.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "zerohop/error.hpp"

namespace zerohop::cudnn {
namespace {

std::vector<cudnnBackendDescriptor_t> raw_descriptors(const std::vector<Descriptor>& parts) {
  std::vector<cudnnBackendDescriptor_t> raw(parts.size());
  std::ranges::transform(parts, raw.begin(), &Descriptor::get);
  return raw;
}

}  // namespace

void check(cudnnStatus_t status, const char* action) {
  if (status == CUDNN_STATUS_SUCCESS) {
    return;
  }
  std::array<char, 256> reason{};
  cudnnGetLastErrorString(reason.data(), reason.size() - 1);
  std::ranges::replace(reason, '\n', ' ');
  throw Error("runtime.cudnn",
              fmt::format("cuDNN failed to {} ({}: {})", action, cudnnGetErrorString(status),
                          reason.data()),
              "check that all of cuDNN 9 for CUDA 13, and NVRTC, are installed");
}

const std::shared_ptr<cudnnContext>& Handle::started() const {
  if (!*context_) {
    cudnnHandle_t handle = nullptr;
    check(cudnnCreate(&handle), "start");
    *context_ = {handle, cudnnDestroy};
  }
  return *context_;
}

Descriptor::Descriptor(cudnnBackendDescriptorType_t type) : state_(std::make_shared<State>()) {
  check(cudnnBackendCreateDescriptor(type, &state_->raw), "make a descriptor");
}

Descriptor& Descriptor::set_array(cudnnBackendAttributeName_t name,
                                  cudnnBackendAttributeType_t type, std::size_t count,
                                  const void* values) {
  check(cudnnBackendSetAttribute(get(), name, type, static_cast<std::int64_t>(count), values),
        "set an attribute");
  return *this;
}

Descriptor& Descriptor::set_integers(cudnnBackendAttributeName_t name,
                                     const std::vector<std::int64_t>& values) {
  return set_array(name, CUDNN_TYPE_INT64, values.size(), values.data());
}

Descriptor& Descriptor::set(cudnnBackendAttributeName_t name, const Descriptor& part) {
  return set(name, std::vector{part});
}

Descriptor& Descriptor::set(cudnnBackendAttributeName_t name,
                            const std::vector<Descriptor>& parts) {
  for (const Descriptor& part : parts) {
    state_->kept.push_back(part.state_);
  }
  return set_array(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, parts.size(),
                   static_cast<const void*>(raw_descriptors(parts).data()));
}

Descriptor& Descriptor::set(cudnnBackendAttributeName_t name, const Handle& handle) {
  state_->kept.push_back(handle.started());
  return set(name, CUDNN_TYPE_HANDLE, handle.get());
}

Descriptor& Descriptor::finalize() {
  check(cudnnBackendFinalize(get()), "accept a descriptor");
  return *this;
}

std::int64_t Descriptor::integer(cudnnBackendAttributeName_t name) const {
  std::int64_t value = 0;
  read(name, CUDNN_TYPE_INT64, 1, &value);
  return value;
}

std::vector<Descriptor> Descriptor::parts(cudnnBackendAttributeName_t name,
                                          cudnnBackendDescriptorType_t type) const {
  return read_parts(name, type, read(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, 0, nullptr));
}

Descriptor Descriptor::part(cudnnBackendAttributeName_t name,
                            cudnnBackendDescriptorType_t type) const {
  return read_parts(name, type, 1).at(0);
}

std::size_t Descriptor::read(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
                             std::size_t room, void* values) const {
  std::int64_t count = 0;
  check(
      cudnnBackendGetAttribute(get(), name, type, static_cast<std::int64_t>(room), &count, values),
      "read an attribute");
  return count;
}

std::vector<Descriptor> Descriptor::read_parts(cudnnBackendAttributeName_t name,
                                               cudnnBackendDescriptorType_t type,
                                               std::size_t count) const {
  std::vector<Descriptor> parts;
  while (parts.size() < count) {
    parts.emplace_back(type).state_->kept.push_back(state_);
  }
  if (count > 0) {
    const std::size_t filled = read(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, count,
                                    static_cast<void*>(raw_descriptors(parts).data()));
    parts.erase(parts.begin() + static_cast<std::ptrdiff_t>(std::min(filled, count)), parts.end());
  }
  return parts;
}

}  // namespace zerohop::cudnn
