#pragma once

#include "casters.hpp"

namespace zerohop::python {

/// The graph of one zerohop.Node. Every run of it calls that same object.
Graph graph_of_python_node(nb::handle node);

}  // namespace zerohop::python
