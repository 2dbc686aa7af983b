#pragma once

#include <utility>

#include "fields.hpp"

namespace zerohop::python {

/// What the classes of zerohop.nodes derive from.
struct BuiltinNode {
  Graph graph;
};

template <class Description>
struct Builtin : BuiltinNode, Description {
  explicit Builtin(Description description)
      : BuiltinNode{description}, Description(std::move(description)) {}
};

template <class Description, class... Fields>
void bind_node(nb::handle scope, const char* name, const char* doc, const Fields&... fields) {
  bind_value_as<Builtin<Description>, Description, BuiltinNode>(scope, name, doc, fields...);
}

}  // namespace zerohop::python
