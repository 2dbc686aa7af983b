#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "zerohop/device.hpp"
#include "zerohop/stats.hpp"
#include "zerohop/tensor.hpp"

namespace zerohop {

struct PlanStep {
  std::string node;
  /// Such as "track". The planner's own copies are "upload", "download" and "gather"; a user's
  /// node is "custom".
  std::string type;
  /// It runs once on each.
  Devices device;
  /// The operations that it runs as one, if it runs several.
  std::vector<std::string> fused;
  std::vector<Choice> choices;
  /// A line for each kernel of the native engine.
  std::vector<std::string> layers;
  /// The memory that it holds on a device, as far as that is known before a stream is opened.
  std::uint64_t bytes = 0;
};

/// Something that samples carry over an edge.
struct PlanData {
  enum class Kind { Image, Objects, Packet, Tensor };

  Kind kind = Kind::Image;
  /// For a tensor. For objects, its shape is the most that a frame has.
  TensorSpec spec;
  /// Whether the nodes of each side can read it without a copy.
  bool on_host = false;
  bool on_device = false;
};

struct PlanEdge {
  std::string from;
  std::string to;
  std::vector<PlanData> data;
  /// The most samples that wait on it. 0 means the newest of each stream.
  int capacity = 0;
};

/// What a graph would do on a device.
struct ExecutionPlan {
  Devices device;
  int batch = 1;
  /// Each comes after those that feed it.
  std::vector<PlanStep> steps;
  std::vector<PlanEdge> edges;

  /// Hexadecimal digits that are equal for equal plans, on any machine.
  std::string digest() const;
  /// As docs/plan.schema.json defines it.
  std::string to_json() const;
  std::string to_text() const;
};

}  // namespace zerohop
