#include "zerohop/graph.hpp"

#include <algorithm>
#include <queue>
#include <ranges>
#include <set>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/nearest_name.hpp"
#include "runtime/graph_internals.hpp"

// Editing a graph.

namespace zerohop {
namespace {

using Entry = GraphInternals::Entry;
using Entries = std::vector<Entry>;

class FunctionNode final : public Node {
 public:
  FunctionNode(Contract contract, std::function<bool(Sample&, NodeContext&)> keep)
      : contract_(std::move(contract)), keep_(std::move(keep)) {}

  Contract contract() const override { return contract_; }

  void process(std::span<Sample> batch, NodeContext& context) override {
    for (Sample& sample : batch) {
      if (keep_(sample, context)) {
        context.emit(std::move(sample));
      }
    }
  }

 private:
  Contract contract_;
  std::function<bool(Sample&, NodeContext&)> keep_;
};

/// Whether the node has this name, or is part of a fragment that has.
bool answers_to(const Entry& entry, std::string_view name) {
  return entry.name.starts_with(name) &&
         (entry.name.size() == name.size() || entry.name[name.size()] == '/');
}

Error name_clash(std::string_view name) {
  return Error("misconfig.name", fmt::format("the graph has a node named '{}' already", name),
               "choose another name, or add the fragment under a name of its own")
      .with_node(std::string(name));
}

Entries renamed(std::string_view name, Entries fragment, const Entries& present) {
  if (name.empty() || name.find('/') != std::string_view::npos || fragment.empty()) {
    throw Error("misconfig.name", fmt::format("'{}' cannot name this fragment", name),
                "give a name that has no slash, to a fragment that has a node");
  }
  if (std::ranges::any_of(present, [&](const Entry& entry) { return answers_to(entry, name); })) {
    throw name_clash(name);
  }
  for (Entry& entry : fragment) {
    entry.name = fragment.size() == 1 ? std::string(name) : fmt::format("{}/{}", name, entry.name);
    entry.is_named = true;
  }
  return fragment;
}

std::string without_number(const std::string& name) {
  const std::size_t last = name.find_last_not_of("0123456789");
  const bool is_numbered = last != std::string::npos && last + 1 < name.size() && name[last] == '_';
  return is_numbered ? name.substr(0, last) : name;
}

/// Refuses names that the user chose and that are taken, and numbers the others.
void make_names_unique(Entries& fragment, const Entries& present) {
  std::set<std::string_view> taken;
  for (const Entry& entry : present) {
    taken.insert(std::string_view(entry.name).substr(0, entry.name.find('/')));
  }
  for (const Entry& entry : fragment) {
    if (const std::string head = entry.name.substr(0, entry.name.find('/'));
        entry.is_named && taken.contains(head)) {
      throw name_clash(head);
    }
  }
  for (const Entry& entry : fragment) {
    if (entry.is_named) {
      taken.insert(std::string_view(entry.name).substr(0, entry.name.find('/')));
    }
  }
  for (Entry& entry : fragment) {
    if (entry.is_named) {
      continue;
    }
    const std::string stem = without_number(entry.name);
    for (int number = 2; taken.contains(entry.name); ++number) {
      entry.name = fmt::format("{}_{}", stem, number);
    }
    taken.insert(entry.name);
  }
}

void append(Entries& entries, Entries fragment, bool is_fed) {
  make_names_unique(fragment, entries);
  const int offset = static_cast<int>(entries.size());
  for (Entry& entry : fragment) {
    for (int& input : entry.inputs) {
      input += offset;
    }
  }
  if (is_fed && offset > 0 && !fragment.empty()) {
    fragment.front().inputs.insert(fragment.front().inputs.begin(), offset - 1);
  }
  entries.insert(entries.end(), std::make_move_iterator(fragment.begin()),
                 std::make_move_iterator(fragment.end()));
}

/// The indices of the nodes that answer to a name. There is at least one.
std::vector<int> find(const Entries& entries, std::string_view name) {
  std::vector<int> found;
  std::vector<std::string_view> names;
  for (const Entry& entry : entries) {
    if (answers_to(entry, name)) {
      found.push_back(static_cast<int>(names.size()));
    }
    names.push_back(entry.name);
  }
  if (found.empty()) {
    throw unknown_name("node", name, names);
  }
  return found;
}

}  // namespace

Error unknown_name(std::string_view what, std::string_view name,
                   const std::vector<std::string_view>& names) {
  return Error("misconfig.name", fmt::format("the graph has no {} named '{}'", what, name),
               names.empty() ? "add one first"
                             : fmt::format("the nearest is '{}'", nearest_name(name, names)))
      .with_values(std::string(name), fmt::format("one of {}", fmt::join(names, ", ")));
}

std::vector<int> GraphInternals::in_flow_order(const Graph& graph) {
  const int count = static_cast<int>(graph.entries_.size());
  std::vector<std::vector<int>> readers(count);
  std::vector<std::size_t> awaited(count);
  std::priority_queue<int, std::vector<int>, std::greater<>> ready;
  for (int index = 0; index < count; ++index) {
    const std::vector<int>& inputs = graph.entries_[index].inputs;
    awaited[index] = inputs.size();
    for (const int input : inputs) {
      readers[input].push_back(index);
    }
    if (inputs.empty()) {
      ready.push(index);
    }
  }
  std::vector<int> order;
  while (!ready.empty()) {
    order.push_back(ready.top());
    ready.pop();
    for (const int reader : readers[order.back()]) {
      if (--awaited[reader] == 0) {
        ready.push(reader);
      }
    }
  }
  return order;
}

Graph::Graph(std::string name, std::string type, Factory make, std::any description) {
  // A slash is what parts a fragment's name from a node's.
  std::ranges::replace(name, '/', '_');
  entries_.push_back({.name = name.empty() ? "node" : std::move(name),
                      .type = std::move(type),
                      .make = std::move(make),
                      .description = std::move(description)});
}

Graph Graph::of_filter(Contract contract, Filter filter) {
  if (contract.role == Role::Source) {
    throw bad_graph("a function cannot be a source, because it is given no samples",
                    "derive a class from Node, or push to nodes::Input");
  }
  return FunctionNode(std::move(contract), std::move(filter));
}

Graph& Graph::add(const Graph& fragment) {
  append(entries_, fragment.entries_, /*is_fed=*/true);
  return *this;
}

Graph& Graph::add(std::string_view name, const Graph& fragment) {
  append(entries_, renamed(name, fragment.entries_, entries_), /*is_fed=*/true);
  return *this;
}

Graph& Graph::insert(std::string_view name, const Graph& fragment) {
  append(entries_, renamed(name, fragment.entries_, entries_), /*is_fed=*/false);
  return *this;
}

Graph& Graph::connect(std::string_view from, std::string_view to) {
  const int feeder = find(entries_, from).back();
  std::vector<int>& inputs = entries_[find(entries_, to).front()].inputs;
  if (std::ranges::count(inputs, feeder) > 0) {
    throw bad_graph(fmt::format("'{}' feeds '{}' already", from, to), "connect them once");
  }
  inputs.push_back(feeder);
  if (GraphInternals::in_flow_order(*this).size() < entries_.size()) {
    inputs.pop_back();
    throw bad_graph(fmt::format("feeding '{}' from '{}' would make a cycle", to, from),
                    "keep what must carry over between frames inside one node");
  }
  return *this;
}

std::vector<NodeInfo> Graph::nodes() const {
  std::vector<NodeInfo> nodes;
  for (const Entry& entry : entries_) {
    NodeInfo& node = nodes.emplace_back(entry.name, entry.type);
    for (const int input : entry.inputs) {
      node.inputs.push_back(entries_[input].name);
    }
  }
  return nodes;
}

Graph& Graph::set_options(const RunOptions& options) {
  options_ = options;
  return *this;
}

}  // namespace zerohop
