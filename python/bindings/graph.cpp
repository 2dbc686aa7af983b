#include <nanobind/stl/unique_ptr.h>

#include "bindings.hpp"
#include "builtin_node.hpp"
#include "open_run.hpp"
#include "python_node.hpp"

namespace zerohop::python {
namespace {

using namespace nb::literals;

Graph fragment_of(nb::handle part) {
  if (nb::isinstance<Graph>(part)) {
    return nb::cast<Graph>(part);
  }
  if (nb::isinstance<BuiltinNode>(part)) {
    return nb::cast<const BuiltinNode&>(part).graph;
  }
  if (nb::isinstance<Model>(part)) {
    return nb::cast<const Model&>(part).graph();
  }
  return graph_of_python_node(nb::module_::import_("zerohop._node").attr("as_node")(part));
}

RunOptions options_for(const Graph& graph, const nb::kwargs& changes) {
  return nb::cast<RunOptions>(
      nb::cast(graph.options(), nb::rv_policy::copy).attr("replace")(**changes));
}

/// Calls `work(graph, options)` without the GIL, on a copy that no other thread can edit.
template <class Work>
auto with_options(Work work) {
  return [work](const Graph& graph, const nb::kwargs& changes) {
    const RunOptions options = options_for(graph, changes);
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): another thread may change it.
    const Graph unchanging = graph;
    return without_gil([&] { return work(unchanging, options); });
  };
}

void add_edits(nb::class_<Graph>& type) {
  constexpr auto kSame = nb::rv_policy::none;
  type.def(
      "__init__",
      [](Graph* place, const nb::args& parts) {
        Graph graph;
        for (const nb::handle part : parts) {
          graph.add(fragment_of(part));
        }
        new (place) Graph(std::move(graph));
      },
      nb::sig("def __init__(self, *parts: zerohop.Part) -> None"), "A chain of these parts.");
  type.def(
      "add",
      [](Graph& graph, nb::handle part, const std::optional<std::string>& name) -> Graph& {
        return name ? graph.add(*name, fragment_of(part)) : graph.add(fragment_of(part));
      },
      "part"_a, "name"_a = nb::none(), kSame,
      nb::sig("def add(self, part: zerohop.Part, name: str | None = None) -> typing.Self"),
      "Appends a node, a model, a function or a whole graph, fed by the node that was added last.");
  type.def(
      "insert",
      [](Graph& graph, nb::handle part, const std::string& name) -> Graph& {
        return graph.insert(name, fragment_of(part));
      },
      "part"_a, "name"_a, kSame,
      nb::sig("def insert(self, part: zerohop.Part, name: str) -> typing.Self"),
      "Appends a part that nothing feeds yet: another source, or the start of a branch.");
  type.def(
      "connect",
      [](Graph& graph, const std::string& sender, const std::string& receiver) -> Graph& {
        return graph.connect(sender, receiver);
      },
      "sender"_a, "receiver"_a, kSame, "A node may feed many. Only a Join takes several inputs.");
  type.def_prop_rw(
      "options", [](const Graph& graph) { return graph.options(); },
      [](Graph& graph, const RunOptions& options) { graph.set_options(options); },
      "They are saved with it.");
  type.def("__copy__", [](const Graph& graph) { return graph; });
}

void add_descriptions(nb::class_<Graph>& type) {
  type.def("nodes", &Graph::nodes, "In the order in which they were added.");
  type.def(
      "describe",
      [](const Graph& graph, Given<Notation> notation) {
        return graph.describe(converted(notation, "notation"));
      },
      "notation"_a = "text");
  type.def("__str__", [](const Graph& graph) { return graph.describe(); });
  type.def("to_json", &Graph::to_json, "As a pipeline file. Python nodes cannot be saved.");
  type.def_static(
      "from_json", [](const std::string& text) { return Graph::from_json(text); }, "text"_a);
  type.def("save", &Graph::save, "path"_a);
  type.def_static("load", &Graph::load, "path"_a);
}

void add_uses(nb::class_<Graph>& type) {
  type.def("validate", with_options([](const Graph& graph, const RunOptions& options) {
             return graph.validate(options);
           }),
           nb::sig("def validate(self, **options: typing.Any) -> list[zerohop.Error]"),
           "Every problem that can be found without a device. It starts nothing.");
  type.def("execution_plan", with_options([](const Graph& graph, const RunOptions& options) {
             return graph.execution_plan(options);
           }),
           nb::sig("def execution_plan(self, **options: typing.Any) -> ExecutionPlan"),
           "What a run would do. A GPU that the options name need not be there.");
  type.def(
      "build",
      [](const Graph& graph, const nb::kwargs& changes) {
        return std::make_unique<OpenRun>(graph, options_for(graph, changes));
      },
      nb::sig("def build(self, **options: typing.Any) -> Run"),
      "Checks it, opens its nodes and starts them. The keywords are those of RunOptions.");
}

}  // namespace

void bind_graph(nb::module_& module) {
  bind_record<NodeInfo>(module, "NodeInfo", "One node of a graph.", field("name", &NodeInfo::name),
                        field("type", &NodeInfo::type, "As in a pipeline file, or 'custom'."),
                        field("inputs", &NodeInfo::inputs, "The nodes that feed it."));
  nb::class_<Graph> type(module, "Graph",
                         "A description of work. It can be checked, saved, and built many times.");
  add_edits(type);
  add_descriptions(type);
  add_uses(type);
}

}  // namespace zerohop::python
