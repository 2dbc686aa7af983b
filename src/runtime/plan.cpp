#include "runtime/plan.hpp"

#include <ranges>
#include <utility>

#include <fmt/format.h>

#include "runtime/transfer.hpp"

namespace zerohop {
namespace {

// For a node that makes objects from nothing and does not say how many.
constexpr int kDefaultMaxObjects = 1024;

Error bad_graph(const std::string& cause, const std::string& remedy) {
  return {"misconfig.graph", cause, remedy};
}

void check_roles(const std::vector<PlannedNode>& chain) {
  if (chain.empty() || chain.front().contract.role != Role::Source) {
    throw bad_graph("the graph does not begin with a source", "add nodes::VideoInput first");
  }
  if (chain.size() == 1) {
    throw bad_graph("the graph has a source and nothing else", "add nodes::Output or a writer");
  }
  for (std::size_t index = 1; index < chain.size(); ++index) {
    const Contract& contract = chain[index].contract;
    if (contract.role == Role::Source) {
      throw bad_graph(fmt::format("the source '{}' follows another node", contract.name),
                      "give all inputs to one source");
    }
    if (contract.role == Role::Output && index + 1 < chain.size()) {
      throw bad_graph(fmt::format("'{}' is followed by another node", contract.name),
                      "add it last");
    }
  }
}

void check_needs(const std::vector<PlannedNode>& chain) {
  bool has_image = false;
  bool has_objects = false;
  for (const PlannedNode& planned : chain) {
    const Contract& contract = planned.contract;
    if (contract.needs_image == Need::Yes && !has_image) {
      throw bad_graph(
          fmt::format("'{}' needs images, and no node before it gives any", contract.name),
          "begin the graph with nodes::VideoInput");
    }
    if (contract.needs_objects == Need::Yes && !has_objects) {
      throw bad_graph(
          fmt::format("'{}' needs objects, and no node before it gives any", contract.name),
          "add a model's graph before it");
    }
    has_image |= contract.gives_image;
    has_objects |= contract.gives_objects;
  }
}

/// Who can read the image, or the objects, at one point in the chain. Nobody, if there is none.
struct Readers {
  bool host = false;
  bool device = false;

  bool must_move_for(Need need, Place place) const {
    return need != Need::No && (place == Place::Host ? device && !host : host && !device);
  }
};

Readers readers_of(Place giver, Purpose purpose, const DeviceContext& device) {
  if (!device.is_asynchronous()) {
    return {.host = true, .device = true};
  }
  if (giver == Place::Host) {
    return {.host = true};
  }
  return {.host = device.memory_for(purpose) != Memory::Device, .device = true};
}

std::vector<PlannedNode> with_transfers(std::vector<PlannedNode> chain,
                                        const DeviceContext& device) {
  std::vector<PlannedNode> planned;
  Readers image;
  Readers objects;
  for (PlannedNode& next : chain) {
    const Contract& contract = next.contract;
    const Transfer transfer{
        .to = contract.place,
        .image = image.must_move_for(contract.needs_image, contract.place),
        .objects = objects.must_move_for(contract.needs_objects, contract.place)};
    if (transfer.image || transfer.objects) {
      std::unique_ptr<Node> node = transfer.make();
      Contract terms = node->contract();
      planned.push_back({std::move(node), std::move(terms), {.is_transfer = true}});
    }
    if (transfer.image || contract.gives_image) {
      image = readers_of(contract.place, Purpose::Device, device);
    }
    if (transfer.objects || contract.gives_objects) {
      objects = readers_of(contract.place, Purpose::Boundary, device);
    }
    planned.push_back(std::move(next));
  }
  return planned;
}

void count_objects(std::vector<PlannedNode>& chain) {
  int most = 0;
  for (PlannedNode& planned : chain) {
    planned.facts.max_objects = most;
    if (planned.contract.gives_objects) {
      most = planned.contract.max_objects.value_or(most > 0 ? most : kDefaultMaxObjects);
    }
  }
}

void find_weakest_scores(std::vector<PlannedNode>& chain) {
  std::optional<float> wanted;
  for (PlannedNode& planned : std::views::reverse(chain)) {
    planned.facts.weakest_score = wanted;
    if (planned.contract.needs_objects != Need::No || planned.contract.gives_objects) {
      wanted = planned.contract.weakest_score;
    }
  }
}

void find_last_readers(std::vector<PlannedNode>& chain) {
  // What an Output node emits is the user's, and stays.
  bool image_wanted = chain.back().contract.role == Role::Output;
  bool objects_wanted = image_wanted;
  for (PlannedNode& planned : std::views::reverse(chain)) {
    const Contract& contract = planned.contract;
    planned.facts.releases_image = !image_wanted;
    planned.facts.releases_objects = !objects_wanted;
    const bool passes_on = contract.role != Role::Output;
    image_wanted =
        contract.needs_image != Need::No || (image_wanted && passes_on && !contract.gives_image);
    objects_wanted = contract.needs_objects != Need::No ||
                     (objects_wanted && passes_on && !contract.gives_objects);
  }
}

}  // namespace

std::vector<PlannedNode> check_chain(std::vector<std::unique_ptr<Node>> nodes) {
  std::vector<PlannedNode> chain;
  chain.reserve(nodes.size());
  for (auto& node : nodes) {
    Contract contract = node->contract();
    chain.push_back({std::move(node), std::move(contract), {}});
  }
  check_roles(chain);
  check_needs(chain);
  return chain;
}

std::unique_ptr<PathGuard> guard_paths(const std::vector<PlannedNode>& chain) {
  std::vector<std::filesystem::path> inputs;
  for (const PlannedNode& planned : chain) {
    inputs.insert(inputs.end(), planned.contract.reads.begin(), planned.contract.reads.end());
  }
  auto guard = std::make_unique<PathGuard>(inputs);
  for (const PlannedNode& planned : chain) {
    for (const std::filesystem::path& output : planned.contract.writes) {
      guard->claim(output);
    }
  }
  return guard;
}

std::vector<PlannedNode> plan_chain(std::vector<PlannedNode> chain, const DeviceContext& device) {
  // Before the transfers are in, because they read objects without caring which.
  find_weakest_scores(chain);
  chain = with_transfers(std::move(chain), device);
  count_objects(chain);
  find_last_readers(chain);
  return chain;
}

}  // namespace zerohop
