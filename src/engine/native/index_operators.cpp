#include <algorithm>

#include "engine/native/operators.hpp"

namespace zerohop::native {
namespace {

void require_indices_inside(const Call& call, NodeId indices, std::int64_t extent) {
  const auto is_inside = [limit = static_cast<double>(extent)](double index) {
    return index >= -limit && index < limit;
  };
  call.require(extent > 0 && (!call.graph()[indices].as<Constant>() ||
                              std::ranges::all_of(call.graph().elements(indices), is_inside)),
               "indices inside the input");
  call.require(extent <= 1 << 23, "an axis of at most 2^23 elements");
}

Results gather(Call& call) {
  const Shape shape = call.shape(0);
  const Shape indices = call.shape(1);
  const int axis = call.mixed_axis(call.integer("axis", 0));
  require_indices_inside(call, call.input(1), shape[axis]);

  Integers extents = extents_of(shape);
  extents.insert(extents.erase(extents.begin() + axis), indices.begin(), indices.end());
  const bool is_one_slice = call.is_constant(1) && indices.elements() == 1;
  const NodeId taken =
      is_one_slice
          ? call.slice(call.input(0),
                       {axis, Pick::place_of(call.scalar(1), static_cast<int>(shape[axis]))}, 1)
          : call.gather(call.input(0), axis, call.input(1));
  return {call.reshape(taken, call.to_shape(extents))};
}

Results gather_elements(Call& call) {
  const Shape shape = call.shape(0);
  const Shape result = call.shape(1);
  const int axis = call.mixed_axis(call.integer("axis", 0));
  call.require(std::ranges::equal(with_extent(shape, axis, 1 << 30), result, std::greater_equal()),
               "indices of a shape that fits the input");
  require_indices_inside(call, call.input(1), shape[axis]);
  return {call.add(Pick{axis}, {call.input(0), call.input(1)}, result)};
}

/// A table, and places among its rows.
struct Rows {
  Shape table;
  NodeId places = 0;
  /// Of those rows together, with the operator's own axes.
  Shape shape;
};

/// The leading axes are taken as one, and each list of indices as one place along it.
Rows read_lists(Call& call) {
  const Shape shape = call.shape(0);
  const Shape lists = call.shape(1);
  const int last = lists.rank() - 1;
  call.require(call.integer("batch_dims", 0) == 0 && last >= 0 && lists[last] >= 1 &&
                   lists[last] <= shape.rank(),
               "batch_dims of 0, and lists that fit the input");
  const auto depth = static_cast<int>(lists[last]);
  NodeId places = call.number(0, true);
  for (int axis = call.mixed_axis(0); axis < depth; ++axis) {
    const NodeId indices = call.slice(call.input(1), {last, axis}, 1);
    require_indices_inside(call, indices, shape[axis]);
    const NodeId extent = call.number(static_cast<double>(shape[axis]), true);
    places = call.apply(Function::Add, {call.apply(Function::Mul, {places, extent}),
                                        call.apply(Function::Modulo, {indices, extent})});
  }
  Integers extents(lists.begin(), lists.begin() + last);
  extents.insert(extents.end(), shape.begin() + depth, shape.end());
  return {{elements_between(shape, 0, depth), elements_between(shape, depth, shape.rank())},
          places,
          call.to_shape(extents)};
}

Results gather_lists(Call& call) {
  const Rows rows = read_lists(call);
  const NodeId table = call.reshape(call.input(0), rows.table);
  return {call.reshape(call.gather(table, 0, rows.places), rows.shape)};
}

/// Exporters write an assignment to part of a table of anchors so.
Results scatter_lists(Call& call) {
  const Constant table = call.constant(0);
  const Constant updates = call.constant(2);
  call.constant(1);
  const Rows rows = read_lists(call);
  call.require(call.text("reduction", "none") == "none" && call.shape(2) == rows.shape,
               "no reduction, and updates that fit the indices");
  std::vector<double> values = *table.elements;
  const std::int64_t width = rows.table[1];
  auto update = updates.elements->begin();
  for (const double place : call.graph().elements(rows.places)) {
    const int row = Pick::place_of(place, static_cast<int>(rows.table[0]));
    std::copy_n(update, width, values.begin() + row * width);
    update += width;
  }
  return {call.add(Constant(std::move(values), table.integer), {}, call.shape(0))};
}

}  // namespace

OperatorTable index_operators() {
  return {{"Gather", gather},
          {"GatherElements", gather_elements},
          {"GatherND", gather_lists},
          {"ScatterND", scatter_lists}};
}

}  // namespace zerohop::native
