#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <cudnn_graph.h>

// cuDNN's backend graph API, with ownership and exceptions. Every failure is a runtime.cudnn.

namespace zerohop::cudnn {

void check(cudnnStatus_t status, const char* action);

/// It starts cuDNN when it is first used, which takes a while. Copies share it, and one thread uses
/// it at a time.
class Handle {
 public:
  const std::shared_ptr<cudnnContext>& started() const;
  cudnnHandle_t get() const { return started().get(); }

 private:
  using Context = std::shared_ptr<cudnnContext>;
  std::shared_ptr<Context> context_ = std::make_shared<Context>();
};

/// A backend descriptor. Copies share it, and it keeps alive those that it was given.
class Descriptor {
 public:
  explicit Descriptor(cudnnBackendDescriptorType_t type);

  cudnnBackendDescriptor_t get() const { return state_->raw; }

  template <class Value>
  Descriptor& set(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type, Value value) {
    return set_array(name, type, 1, static_cast<const void*>(&value));
  }
  Descriptor& set_array(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
                        std::size_t count, const void* values);
  Descriptor& set_integers(cudnnBackendAttributeName_t name,
                           const std::vector<std::int64_t>& values);
  Descriptor& set(cudnnBackendAttributeName_t name, const Descriptor& part);
  Descriptor& set(cudnnBackendAttributeName_t name, const std::vector<Descriptor>& parts);
  Descriptor& set(cudnnBackendAttributeName_t name, const Handle& handle);
  Descriptor& finalize();

  std::int64_t integer(cudnnBackendAttributeName_t name) const;
  std::vector<Descriptor> parts(cudnnBackendAttributeName_t name,
                                cudnnBackendDescriptorType_t type) const;
  Descriptor part(cudnnBackendAttributeName_t name, cudnnBackendDescriptorType_t type) const;

  template <class Value>
  std::vector<Value> array(cudnnBackendAttributeName_t name,
                           cudnnBackendAttributeType_t type) const {
    std::vector<Value> values(read(name, type, 0, nullptr));
    values.resize(read(name, type, values.size(), values.data()));
    return values;
  }

 private:
  struct State {
    ~State() { cudnnBackendDestroyDescriptor(raw); }

    cudnnBackendDescriptor_t raw = nullptr;
    std::vector<std::shared_ptr<void>> kept;
  };

  /// Returns how many values there are; with no room, it reads none.
  std::size_t read(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
                   std::size_t room, void* values) const;
  std::vector<Descriptor> read_parts(cudnnBackendAttributeName_t name,
                                     cudnnBackendDescriptorType_t type, std::size_t count) const;

  std::shared_ptr<State> state_;
};

}  // namespace zerohop::cudnn
