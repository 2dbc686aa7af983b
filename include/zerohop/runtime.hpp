#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "zerohop/model.hpp"

namespace zerohop {

struct RuntimeOptions {
  Device device;
  /// The most requests of one model that have been taken and not yet retrieved.
  int queue_depth = 256;
  /// The most requests that go through a network together. One waits 2 ms at most for others.
  int batch = 1;
};

struct Response {
  int model = 0;
  /// The request's, unchanged.
  std::int64_t id = 0;
  /// In host memory, and yours to keep. Empty after an error.
  Tensors outputs;
  /// Why the network failed on this request. Other requests go on.
  std::optional<Error> error;
};

struct Retrieved {
  /// End means that the runtime is closed.
  PullStatus status = PullStatus::End;
  /// Set when the status is Sample.
  Response response;
};

struct ModelLoad {
  int model = 0;
  /// Taken and not yet retrieved.
  int in_flight = 0;
  /// Since it was loaded. The first includes those that failed.
  std::int64_t answered = 0;
  std::int64_t failed = 0;
  /// Those that found the queue full.
  std::int64_t refused = 0;
};

/// Serves requests for several networks on one device. Each model has a queue and a run of its own,
/// so a busy one holds up no other. Any thread may call any function.
class Runtime {
 public:
  explicit Runtime(const RuntimeOptions& options = {});
  ~Runtime();
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;

  /// Never `auto`.
  Device device() const;

  /// Opens all the networks, or throws and keeps none. Returns their numbers, which count from 0
  /// and are never used twice.
  std::vector<int> load(std::span<const Model> models);
  int load(const Model& model);
  /// Drops its requests and its responses, and frees it.
  void unload(int model);

  /// Never waits: it returns Queued, Full or Closed. The inputs are as for Model::run. They are
  /// shared and not copied, so leave them as they are. Those that do not suit the network throw.
  PushStatus enqueue(int model, std::int64_t id, const Tensors& inputs);
  /// The next response of any model. The models take turns, and each answers in order.
  Retrieved retrieve(Run::Timeout timeout = std::nullopt);

  /// Of the models that are loaded.
  std::vector<ModelLoad> loads() const;

  /// Unloads all, and ends every wait in `retrieve`. It may be called again.
  void close();

 private:
  class Desk;

  std::unique_ptr<Desk> desk_;
};

}  // namespace zerohop
