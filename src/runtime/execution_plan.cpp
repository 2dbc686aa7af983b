#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "core/digest.hpp"
#include "core/json_field.hpp"
#include "runtime/plan.hpp"

namespace zerohop {
namespace {

constexpr int kFormatVersion = 1;

PlanStep step_of(const FlowNode& node, const PlanTarget& target) {
  PlanStep step{.node = node.name, .type = node.type, .device = Device::cpu()};
  if (node.contract.place == Place::Device) {
    const bool is_input = node.type == nodes::VideoInput::kType || node.type == nodes::Input::kType;
    step.device = node.is_spread() || is_input ? target.devices : target.device;
  }
  if (const auto* const plannable = dynamic_cast<const Plannable*>(node.node.get())) {
    try {
      plannable->explain(step, target);
    } catch (const Error& error) {
      throw error.with_node(node.name);
    }
  }
  return step;
}

PlanEdge edge_of(const FlowNode& from, const FlowNode& to, const FlowInput& input,
                 const PlanTarget& target) {
  PlanEdge edge{.from = from.name,
                .to = to.name,
                .capacity = from.keeps_latest() ? 0 : edge_capacity(target.batch * target.lanes())};
  for (const auto& [item, supply] : from.cargo) {
    if (!input.carried.contains(item)) {
      continue;
    }
    PlanData& data = edge.data.emplace_back(item.kind, supply.spec, !supply.may_be_on_device_alone);
    data.on_device =
        target.is_asynchronous && item.kind != Item::Kind::Packet && !supply.may_be_on_host_alone;
    if (item.kind == Item::Kind::Objects) {
      data.spec.shape = {supply.max_objects};
    }
  }
  return edge;
}

const char* name_of(PlanData::Kind kind) {
  constexpr std::array kNames{"image", "objects", "packet", "tensor"};
  return kNames[static_cast<std::size_t>(kind)];
}

const char* place_of(const PlanData& data) {
  if (data.on_host == data.on_device) {
    return data.on_host ? "both" : "either";
  }
  return data.on_host ? "host" : "device";
}

Json to_json(const PlanData& data) {
  Json json{{"kind", name_of(data.kind)}, {"place", place_of(data)}};
  if (data.kind == PlanData::Kind::Objects) {
    json["most"] = data.spec.shape[0];
  } else if (data.kind == PlanData::Kind::Tensor) {
    json["name"] = data.spec.name;
    json["type"] = to_string(data.spec.type);
    json["shape"] = std::vector(data.spec.shape.begin(), data.spec.shape.end());
  }
  return json;
}

Json to_json(const PlanStep& step) {
  Json choices = Json::array();
  for (const Choice& choice : step.choices) {
    choices.push_back(
        {{"subject", choice.subject}, {"choice", choice.choice}, {"detail", choice.detail}});
  }
  return {{"node", step.node},    {"type", step.type},  {"device", to_string(step.device)},
          {"fused", step.fused},  {"choices", choices}, {"bytes", step.bytes},
          {"layers", step.layers}};
}

Json contents_of(const ExecutionPlan& plan) {
  Json steps = Json::array();
  for (const PlanStep& step : plan.steps) {
    steps.push_back(to_json(step));
  }
  Json edges = Json::array();
  for (const PlanEdge& edge : plan.edges) {
    Json data = Json::array();
    for (const PlanData& item : edge.data) {
      data.push_back(to_json(item));
    }
    edges.push_back(
        {{"from", edge.from}, {"to", edge.to}, {"capacity", edge.capacity}, {"data", data}});
  }
  return {{"version", kFormatVersion},
          {"device", to_string(plan.device)},
          {"batch", plan.batch},
          {"steps", steps},
          {"edges", edges}};
}

std::string spelt(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

std::string to_text(const PlanData& data) {
  std::string what = name_of(data.kind);
  if (data.kind == PlanData::Kind::Objects) {
    what = fmt::format("up to {} objects", data.spec.shape[0]);
  } else if (data.kind == PlanData::Kind::Tensor) {
    what = to_string(data.spec);
  }
  return fmt::format("{} ({})", what, place_of(data));
}

std::string to_text(const PlanStep& step, const std::vector<PlanEdge>& edges) {
  std::string text = fmt::format("{} on {}\n", step.node, to_string(step.device));
  for (const PlanEdge& edge : edges) {
    if (edge.to == step.node) {
      std::vector<std::string> data(edge.data.size());
      std::ranges::transform(edge.data, data.begin(),
                             [](const PlanData& item) { return to_text(item); });
      text += fmt::format("  from {}: {}\n", edge.from,
                          data.empty() ? "no data" : fmt::to_string(fmt::join(data, ", ")));
    }
  }
  if (!step.fused.empty()) {
    text += fmt::format("  fuses {}\n", fmt::join(step.fused, ", "));
  }
  for (const Choice& choice : step.choices) {
    text += fmt::format("  {}: {}{}\n", choice.subject, choice.choice,
                        choice.detail.empty() ? "" : " (" + choice.detail + ")");
  }
  if (step.bytes > 0) {
    text += fmt::format("  memory: {:.1f} MB\n", static_cast<double>(step.bytes) / 1e6);
  }
  for (const std::string& layer : step.layers) {
    text += fmt::format("    {}\n", layer);
  }
  return text;
}

}  // namespace

ExecutionPlan explain(const Flow& flow, const PlanTarget& target) {
  ExecutionPlan plan{.device = target.devices, .batch = target.batch};
  for (const FlowNode& node : flow) {
    plan.steps.push_back(step_of(node, target));
    for (const FlowInput& input : node.inputs) {
      plan.edges.push_back(edge_of(flow[input.node], node, input, target));
    }
  }
  return plan;
}

std::string ExecutionPlan::digest() const {
  return zerohop::digest(spelt(contents_of(*this), -1));
}

std::string ExecutionPlan::to_json() const {
  Json json = contents_of(*this);
  json["digest"] = digest();
  return spelt(json, 2) + "\n";
}

std::string ExecutionPlan::to_text() const {
  std::string text = fmt::format("plan {}: {}, batch {}\n", digest(), to_string(device), batch);
  for (const PlanStep& step : steps) {
    text += zerohop::to_text(step, edges);
  }
  return text;
}

}  // namespace zerohop
