#pragma once

#include <memory>
#include <typeindex>

#include "core/device_context.hpp"

// An operation is an abstract class with a `Config` type. Each device's file implements it and
// holds one Provide object; callers use make_on and never name a device.

namespace zerohop {

using ErasedFactory = void* (*)(Queue & queue, const void* config);

void add_implementation(std::type_index operation, DeviceKind kind, ErasedFactory factory);
ErasedFactory find_implementation(std::type_index operation, DeviceKind kind);

/// Registers `Implementation(Queue&, const Operation::Config&)` for one kind of device.
template <class Operation, class Implementation>
struct Provide {
  explicit Provide(DeviceKind kind) {
    add_implementation(typeid(Operation), kind, [](Queue& queue, const void* config) -> void* {
      const auto& typed = *static_cast<const typename Operation::Config*>(config);
      return static_cast<Operation*>(new Implementation(queue, typed));
    });
  }
};

/// The same for an operation that is a template, for each of some kinds of job.
template <template <class> class Operation, template <class> class Implementation, class... Jobs>
struct ProvideForEach : Provide<Operation<Jobs>, Implementation<Jobs>>... {
  explicit ProvideForEach(DeviceKind kind)
      : Provide<Operation<Jobs>, Implementation<Jobs>>(kind)... {}
};

/// The implementation of `Operation` for the queue's device. It enqueues its work on `queue`.
template <class Operation>
std::unique_ptr<Operation> make_on(Queue& queue, const typename Operation::Config& config = {}) {
  const auto factory = find_implementation(typeid(Operation), queue.device().device().kind);
  return std::unique_ptr<Operation>(static_cast<Operation*>(factory(queue, &config)));
}

}  // namespace zerohop
