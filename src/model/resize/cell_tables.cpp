#include <algorithm>

#include "core/half.hpp"
#include "engine/onnx_types.hpp"
#include "model/resize/step.hpp"

// An export bakes in a table of where each cell lies, and one of its stride. A table is written
// anew only if a formula gives every one of its values.

namespace zerohop::resize {
namespace {

constexpr std::string_view kLearned = "holds a table for each position that follows no known rule";

struct Formula {
  enum class Of { Column, Row, Nothing };

  Of of = Of::Nothing;
  float offset = 0;
  /// It is in pixels, and not in cells.
  bool times_stride = false;

  float at(int column, int row, int stride) const {
    const int index = of == Of::Column ? column : of == Of::Row ? row : 0;
    return (static_cast<float>(index) + offset) * static_cast<float>(times_stride ? stride : 1);
  }

  std::vector<float> values(const std::vector<int>& strides, Size image, DataType type) const {
    std::vector<float> all;
    for (const int stride : strides) {
      for (int row = 0; row < image.height / stride; ++row) {
        for (int column = 0; column < image.width / stride; ++column) {
          const float value = at(column, row, stride);
          all.push_back(type == DataType::Float16 ? static_cast<float>(Half(value)) : value);
        }
      }
    }
    return all;
  }
};

/// The cells' corners and centres, their stride, and `first` everywhere.
std::vector<Formula> formulas(float first) {
  std::vector<Formula> all{{.offset = 1, .times_stride = true}, {.offset = first}};
  for (const Formula::Of of : {Formula::Of::Column, Formula::Of::Row}) {
    for (const float offset : {0.0F, 0.5F}) {
      all.push_back({of, offset, false});
      all.push_back({of, offset, true});
    }
  }
  return all;
}

std::vector<float> continued(const Step& step, const std::vector<float>& line,
                             const std::vector<int>& strides, DataType type) {
  for (const Formula& formula : formulas(line.front())) {
    if (formula.values(strides, step.exported(), type) == line) {
      return formula.values(strides, step.wanted(), type);
    }
  }
  step.refuse(kLearned);
}

/// The axes of a table, which are fixed but where it runs along its partner's.
Axes table_axes(const Step& step, Axes own, const Axes& partner) {
  auto other = partner.rbegin();
  for (auto axis = own.rbegin(); axis != own.rend() && other != partner.rend(); ++axis, ++other) {
    if (!other->is_fixed() && axis->count != 1) {
      step.require(axis->count == other->extent(step.exported()));
      *axis = *other;
    }
  }
  return own;
}

}  // namespace

void rewrite_cell_table(Step& step, int input, const Axes& partner) {
  const Axes axes = table_axes(step, step.axes(input), partner);
  const auto first = std::ranges::find_if_not(axes, &Axis::is_fixed);
  if (first == axes.end()) {
    return;
  }
  // The cells lie along one axis, or along a grid's rows and then its columns.
  const std::vector<int>& strides = first->strides;
  const bool is_grid = first->kind == Axis::Kind::Rows && first + 1 != axes.end() &&
                       first[1] == Axis::spatial(Axis::Kind::Columns, strides);
  const Axes after(first + (is_grid ? 2 : 1), axes.end());
  step.require((is_grid || !first->is_side()) && std::ranges::all_of(after, &Axis::is_fixed),
               kLearned);

  const onnx::TensorProto& table = step.constant(input);
  const std::vector<float> values = step.present(rewrite::reals_of(table));
  const DataType type = step.present(from_onnx_type(table.data_type()));
  const Axis cells = Axis::spatial(Axis::Kind::Cells, strides);
  const std::int64_t inner = step.present(rewrite::product(extents_at(after, step.exported())));
  const std::int64_t old_cells = cells.extent(step.exported());
  const std::int64_t new_cells = cells.extent(step.wanted());
  const std::int64_t lines = std::ssize(values) / old_cells;

  std::vector<float> result;
  std::vector<float> line(old_cells);
  for (std::int64_t index = 0; index < lines; ++index) {
    const auto place = [&](std::int64_t cell, std::int64_t count) {
      return (index / inner * count + cell) * inner + index % inner;
    };
    for (std::int64_t cell = 0; cell < old_cells; ++cell) {
      line[cell] = values[place(cell, old_cells)];
    }
    const std::vector<float> fresh = continued(step, line, strides, type);
    result.resize(lines * new_cells);
    for (std::int64_t cell = 0; cell < new_cells; ++cell) {
      result[place(cell, new_cells)] = fresh[cell];
    }
  }
  step.replace(input, rewrite::real_tensor(result, extents_at(axes, step.wanted()), type));
}

}  // namespace zerohop::resize
