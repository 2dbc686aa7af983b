#include <algorithm>
#include <limits>
#include <map>
#include <set>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "core/files.hpp"
#include "runtime/graph_internals.hpp"
#include "runtime/json_fields.hpp"
#include "runtime/node_types.hpp"

// Pipeline files. Users keep them for years, so no name or meaning here may ever change.

namespace zerohop {
namespace {

using Entry = GraphInternals::Entry;

constexpr int kFormatVersion = 1;
constexpr int kMostParts = 200000;

constexpr Words<MemoryMode, 3> kMemoryModes{{{"auto", MemoryMode::Auto},
                                             {"discrete", MemoryMode::Discrete},
                                             {"mapped", MemoryMode::Mapped}}};
constexpr Words<Overflow, 3> kOverflows{{{"block", Overflow::Block},
                                         {"keep_latest", Overflow::KeepLatest},
                                         {"drop_incoming", Overflow::DropIncoming}}};

void list_duration(Fields& fields, std::string_view key, std::chrono::microseconds& duration) {
  std::int64_t count = duration.count();
  fields(key, count);
  duration = std::chrono::microseconds(count);
}

void list_options(Fields& fields, RunOptions& options) {
  std::string device = to_string(options.device);
  fields("device", device);
  options.device = Devices::parse(device);
  fields("memory", options.memory, kMemoryModes);
  fields("batch", options.batch);
  list_duration(fields, "batch_timeout_us", options.batch_timeout);
  fields("overflow", options.overflow, kOverflows);
  fields("queue_depth", options.queue_depth);
  list_duration(fields, "stall_timeout_us", options.stall_timeout);
  fields("trace", options.trace);
}

void write_options_of(const Entry& entry, Json& options) {
  FieldWriter writer(options);
  const auto type = node_types().find(entry.type);
  if (type == node_types().end() || !type->second.write(writer, entry.description)) {
    throw Error("misconfig.unsaveable",
                fmt::format("'{}' is a node of your own, which a file cannot hold", entry.name),
                "save the built-in nodes, and add yours to the graph that you load");
  }
}

/// `unsaved` is called with the error for each part that a file cannot hold.
template <class Unsaved>
Json write(const Graph& graph, RunOptions options, const Unsaved& unsaved) {
  const auto attempt = [&](Json& part, const std::string& node, const auto& write_part) {
    try {
      write_part();
    } catch (const Error& error) {
      unsaved(error.with_node(node));
      part = {{"unsaved", error.cause()}};
    }
  };
  Json run = Json::object();
  attempt(run, "", [&] {
    FieldWriter writer(run);
    list_options(writer, options);
  });

  Json nodes = Json::array();
  const std::vector<Entry>& entries = GraphInternals::entries(graph);
  for (const NodeInfo& info : graph.nodes()) {
    const Entry& entry = entries[nodes.size()];
    Json settings = Json::object();
    attempt(settings, info.name, [&] { write_options_of(entry, settings); });
    nodes.push_back(
        {{"name", info.name}, {"type", info.type}, {"inputs", info.inputs}, {"options", settings}});
  }
  return {{"version", kFormatVersion}, {"run", run}, {"nodes", nodes}};
}

void check_version(const JsonField& root, const JsonSource& source) {
  const auto version = [&] { return root["version"].integer(1, std::numeric_limits<int>::max()); };
  // This comes first, since a later version has keys that are unknown here.
  if (root.has("version") && version() > kFormatVersion) {
    throw Error("misconfig.version",
                fmt::format("{} has format version {}, and this zerohop reads up to version {}",
                            source.subject, version(), kFormatVersion),
                "update zerohop")
        .with_values(std::to_string(version()), fmt::format("at most {}", kFormatVersion));
  }
  root.allow_keys({"version", "run", "nodes"});
  version();
}

Entry read_node(const JsonField& node) {
  node.allow_keys({"name", "type", "inputs", "options"});
  std::vector<std::string_view> names;
  for (const auto& [name, type] : node_types()) {
    names.push_back(name);
  }
  node["type"].require(node["type"].text() != "custom",
                       "a built-in node, since only its program can make a custom one");
  const NodeType& type = node_types().at(names[node["type"].choice(names)]);

  FieldReader reader(node.object_or_empty("options"));
  const std::function<Graph()> make = type.read(reader);
  reader.end_object();
  Graph made = make();
  return std::move(GraphInternals::entries(made).front());
}

void read_names(std::span<const JsonField> nodes, std::vector<Entry>& entries) {
  std::set<std::string> taken;
  for (int index = 0; index < std::ssize(nodes); ++index) {
    if (Entry& entry = entries[index]; nodes[index].has("name")) {
      entry.name = nodes[index]["name"].text();
      entry.is_named = true;
      nodes[index]["name"].require(!entry.name.empty() && taken.insert(entry.name).second,
                                   "a name that no other node has");
    }
  }
  std::map<std::string, int> numbers;
  for (Entry& entry : entries) {
    while (!entry.is_named && !taken.insert(entry.name).second) {
      entry.name = fmt::format("{}_{}", entry.type, 1 + ++numbers[entry.type]);
    }
  }
}

void read_inputs(std::span<const JsonField> nodes, std::vector<Entry>& entries) {
  std::vector<std::string_view> names;
  names.reserve(entries.size());
  for (const Entry& entry : entries) {
    names.push_back(entry.name);
  }
  for (int index = 0; index < std::ssize(nodes); ++index) {
    std::vector<int>& inputs = entries[index].inputs;
    if (!nodes[index].has("inputs")) {
      inputs.assign(index > 0 ? 1 : 0, index - 1);
      continue;
    }
    for (const JsonField& name : nodes[index]["inputs"].items()) {
      const int input = static_cast<int>(name.choice(names));
      name.require(std::ranges::count(inputs, input) == 0, "a node that the list has only once");
      inputs.push_back(input);
    }
  }
}

Graph read(std::string_view text, const std::string& subject) {
  const JsonSource source{"misconfig.pipeline", subject, "docs/pipelines.md", kMostParts};
  const Json json = source.parse(text);
  const JsonField root(json, source);
  check_version(root, source);

  Graph graph;
  RunOptions options;
  FieldReader reader(root.object_or_empty("run"));
  list_options(reader, options);
  reader.end_object();
  graph.set_options(options);

  const std::vector<JsonField> nodes = root["nodes"].items();
  std::vector<Entry>& entries = GraphInternals::entries(graph);
  for (const JsonField& node : nodes) {
    entries.push_back(read_node(node));
  }
  read_names(nodes, entries);
  read_inputs(nodes, entries);
  if (GraphInternals::in_flow_order(graph).size() < entries.size()) {
    throw source.error("has nodes that feed each other in a cycle", "correct their 'inputs'");
  }
  return graph;
}

}  // namespace

std::string reproduction_of(const Graph& graph, const RunOptions& options) {
  const Json json = write(graph, options, [](const Error& /*marked*/) {});
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string Graph::to_json() const {
  const Json json = write(*this, options_, [](const Error& error) { throw error; });
  try {
    return json.dump(2) + "\n";
  } catch (const Json::type_error&) {
    throw Error("misconfig.unsaveable", "a node's name is not UTF-8 text", "rename it");
  }
}

Graph Graph::from_json(std::string_view text) {
  return read(text, "the pipeline");
}

void Graph::save(const std::filesystem::path& path) const {
  write_file_atomically(path, to_json());
}

Graph Graph::load(const std::filesystem::path& path) {
  return read(read_file(path, kMostSettingsBytes), "the pipeline " + quoted(path));
}

}  // namespace zerohop
