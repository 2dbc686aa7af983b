#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "abi.h"
#include "zerohop/runtime.hpp"

namespace zerohop::oaax {

/// From runtime_init to runtime_cleanup. Any thread may use it. It throws Refusals and Errors.
class Session {
 public:
  explicit Session(const OaaxConfig& config);

  void load(int count, const OaaxModel* models);
  void enqueue(int model, OaaxTensors* inputs);
  void retrieve(int* model, OaaxTensors** outputs, int timeout_ms);
  /// A JSON object.
  std::string info() const;
  void close() { runtime_.close(); }

 private:
  using Settings = std::map<std::string, std::string>;

  struct Ports {
    std::vector<TensorSpec> inputs;
    std::vector<TensorSpec> outputs;
  };

  /// Empty until some are loaded, and the same from then on.
  std::shared_ptr<const std::vector<Ports>> loaded() const;

  /// A model's own come before these.
  Settings settings_;
  Runtime runtime_;
  std::mutex loading_;
  mutable std::mutex mutex_;
  std::shared_ptr<const std::vector<Ports>> loaded_;
};

}  // namespace zerohop::oaax
