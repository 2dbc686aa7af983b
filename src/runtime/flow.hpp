#pragma once

#include <compare>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "runtime/stage_context.hpp"
#include "zerohop/nodes.hpp"
#include "zerohop/plan.hpp"

// A graph with its nodes made, on its way to being run.

namespace zerohop {

/// One thing that a sample can carry.
struct Item {
  using Kind = PlanData::Kind;

  Kind kind = Kind::Image;
  /// For a tensor.
  std::string name;

  friend auto operator<=>(const Item&, const Item&) = default;
};

/// What is known of an item at one point in the graph.
struct Supply {
  /// The node that gave it.
  std::string giver;
  /// Every sample has it.
  bool is_certain = true;
  /// On some samples only the host, or only the device, can read it.
  bool may_be_on_host_alone = false;
  bool may_be_on_device_alone = false;
  /// For a tensor.
  TensorSpec spec;
  int max_objects = 0;
};

using Cargo = std::map<Item, Supply>;

struct FlowInput {
  /// An index into the Flow.
  int node = 0;
  /// What goes over the edge. The rest is released before it.
  std::set<Item> carried;
};

/// The type of the copy that brings every device's data to the first.
inline constexpr std::string_view kGather = "gather";

struct FlowNode {
  std::string name;
  std::string type;
  std::unique_ptr<Node> node;
  Contract contract;
  std::vector<FlowInput> inputs;
  /// The options of the two nodes that the runtime itself has a hand in.
  std::optional<nodes::Join> join;
  std::optional<nodes::Output> output;
  /// The planner put it in, to copy between the host and a device, or between devices.
  bool is_transfer = false;

  // These follow from the rest.

  /// What its samples have when they leave it.
  Cargo cargo;
  /// The nodes that add the streams that reach it, and those that leave it. A source is among both.
  std::set<std::string> reaching;
  std::set<std::string> sources;
  /// For a join that merges: the inputs, by their place, that each item is taken from.
  std::map<Item, std::vector<int>> takes;
  StageFacts facts;
  /// For a node that is spread: the same node again, for each device after the first.
  std::vector<std::unique_ptr<Node>> twins;

  bool merges() const {
    return join && (join->by == nodes::JoinBy::Frame || join->by == nodes::JoinBy::Time);
  }
  bool keeps_latest() const { return join && join->by == nodes::JoinBy::Latest; }
  /// On several devices it runs once on each.
  bool is_spread() const;
};

/// Each node comes after its inputs.
using Flow = std::vector<FlowNode>;

/// For each node, the nodes that it feeds.
std::vector<std::vector<int>> readers_in(const Flow& flow);
/// For each node, whether samples can go from it to `target`. `target` itself counts.
std::vector<bool> upstream_of(const Flow& flow, int target);

/// What a contract needs, and how much.
std::map<Item, Need> needs_of(const Contract& contract);
std::vector<Item> gifts_of(const Contract& contract);
/// Such as "images", or "the tensor 'logits'".
std::string to_string(const Item& item);

}  // namespace zerohop
