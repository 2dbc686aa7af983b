#include <cctype>
#include <string>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runtime/graph_internals.hpp"

// Graph::describe. Nodes are numbered in DOT and Mermaid, so that a name is only ever a label.

namespace zerohop {
namespace {

using Entries = std::vector<GraphInternals::Entry>;

std::string label_of(const GraphInternals::Entry& entry) {
  return entry.name == entry.type ? entry.name : fmt::format("{} ({})", entry.name, entry.type);
}

/// Writes ASCII that is not plain as a numbered entity, which both notations read back as text.
std::string escaped(std::string_view text, std::string_view entity_start) {
  std::string out;
  for (const unsigned char letter : text) {
    if (letter >= 0x80 || std::isalnum(letter) != 0 ||
        std::string_view(" ()/_-.").find(static_cast<char>(letter)) != std::string_view::npos) {
      out += static_cast<char>(letter);
    } else if (letter == '\\' && entity_start == "&#") {
      // Graphviz reads its own escapes after it has resolved entities.
      out += "\\\\";
    } else {
      out += fmt::format("{}{};", entity_start, std::iscntrl(letter) != 0 ? int{' '} : letter);
    }
  }
  return out;
}

std::string as_text(const Graph& graph) {
  const Entries& entries = GraphInternals::entries(graph);
  const std::vector<NodeInfo> nodes = graph.nodes();
  std::string text;
  for (const int index : GraphInternals::in_flow_order(graph)) {
    text += label_of(entries[index]);
    if (!nodes[index].inputs.empty()) {
      text += fmt::format(" <- {}", fmt::join(nodes[index].inputs, ", "));
    }
    text += '\n';
  }
  return text;
}

std::string as_dot(const Entries& entries) {
  std::string text = "digraph {\n  rankdir=LR;\n  node [shape=box];\n";
  for (std::size_t index = 0; index < entries.size(); ++index) {
    text += fmt::format("  n{} [label=\"{}\"];\n", index, escaped(label_of(entries[index]), "&#"));
    for (const int input : entries[index].inputs) {
      text += fmt::format("  n{} -> n{};\n", input, index);
    }
  }
  return text + "}\n";
}

std::string as_mermaid(const Entries& entries) {
  std::string text = "flowchart LR\n";
  for (std::size_t index = 0; index < entries.size(); ++index) {
    text += fmt::format("  n{}[\"{}\"]\n", index, escaped(label_of(entries[index]), "#"));
    for (const int input : entries[index].inputs) {
      text += fmt::format("  n{} --> n{}\n", input, index);
    }
  }
  return text;
}

}  // namespace

std::string Graph::describe(Notation notation) const {
  switch (notation) {
    case Notation::Dot:
      return as_dot(entries_);
    case Notation::Mermaid:
      return as_mermaid(entries_);
    case Notation::Text:
      break;
  }
  return as_text(*this);
}

}  // namespace zerohop
