#pragma once

#include <any>
#include <functional>
#include <map>
#include <string_view>

#include "runtime/fields.hpp"
#include "zerohop/graph.hpp"

namespace zerohop {

/// How one kind of built-in node goes to and from a pipeline file.
struct NodeType {
  /// False if the description is of another type, such as a user's with the same name.
  std::function<bool(Fields&, const std::any& description)> write;
  /// Lists the fields, and gives what makes the node once they have been checked.
  std::function<std::function<Graph()>(Fields&)> read;
};

std::map<std::string_view, NodeType>& node_types();

/// Each built-in node's file holds one of these.
template <NodeDescription Description>
struct Saveable {
  using List = void (*)(Fields&, Description&);
  using Complete = void (*)(Description&);

  /// `list` names every option. `complete` runs once they have been read, to load what they name.
  explicit Saveable(List list, Complete complete = nullptr) {
    const auto write = [list](Fields& fields, const std::any& stored) {
      const auto* const description = std::any_cast<Description>(&stored);
      if (description != nullptr) {
        Description copy = *description;
        list(fields, copy);
      }
      return description != nullptr;
    };
    const auto read = [list, complete](Fields& fields) -> std::function<Graph()> {
      Description description;
      list(fields, description);
      return [description, complete]() mutable {
        if (complete != nullptr) {
          complete(description);
        }
        return Graph(description);
      };
    };
    node_types().emplace(Description::kType, NodeType{write, read});
  }
};

}  // namespace zerohop
