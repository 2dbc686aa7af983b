#pragma once

#include <span>

#include "engine/native/graph.hpp"
#include "engine/native/plan.hpp"
#include "engine/onnx_file.hpp"

// The passes of the compiler, in the order that `compile` runs them.

namespace zerohop::native {

/// Reads the file's graph for one item of these shapes, and folds its constants.
Graph import_graph(const OnnxFile& file, std::span<const Shape> input_shapes);

/// Replaces patterns of nodes with fewer, larger ones.
void rewrite(Graph& graph);

/// Chooses types and layouts. Each result gets a storage of its own, and Concat copies.
Plan lower(const Graph& graph, int batch);

/// Where a copy's source can be written at its destination in the first place, moves it there.
void remove_copies(Plan& plan);

/// Finds what each step waits for, and lets storages whose lives cannot overlap share memory.
void pack_arena(Plan& plan);

}  // namespace zerohop::native
