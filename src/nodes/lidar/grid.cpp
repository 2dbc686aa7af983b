#include "nodes/lidar/grid.hpp"

#include <cmath>

#include "core/options.hpp"

namespace zerohop::nodes {

void list_grid(Fields& fields, VoxelGrid& grid) {
  fields("low", grid.low);
  fields("high", grid.high);
  fields("cell", grid.cell);
}

lidar::Cells cells_of(const VoxelGrid& grid) {
  constexpr double kMostAlongAnAxis = 16384;
  constexpr double kMostCells = 1 << 30;
  lidar::Cells cells{grid.low, grid.cell};
  double all = 1;
  for (int axis = 0; axis < 3; ++axis) {
    const char name = static_cast<char>('x' + axis);
    require_within(fmt::format("a cell's side along {}", name), grid.cell[axis], 1e-6F, 1e6F);
    const double count = std::round((1.0 * grid.high[axis] - grid.low[axis]) / grid.cell[axis]);
    require_within(fmt::format("the number of cells along {}", name), count, 1.0, kMostAlongAnAxis);
    cells.counts[axis] = static_cast<int>(count);
    all *= count;
  }
  require_within("the number of cells", all, 1.0, kMostCells);
  return cells;
}

TensorSpec need_cloud(Contract& contract, std::span<const TensorSpec> arriving,
                      const std::string& name) {
  TensorSpec spec{name, DataType::Float32, {kAny, kAny}};
  spec.shape[1] = need_tensor(contract, arriving, spec)[1];
  if (spec.shape[1] != kAny) {
    require_within<std::int64_t>("a point's features", spec.shape[1], 3, kMostFeatures);
  }
  return spec;
}

lidar::Cloud cloud_in(const Sample& sample, const TensorSpec& spec) {
  const Tensor& tensor = tensor_like(sample, spec);
  require_within<std::int64_t>("a point's features", tensor.shape()[1], 3, kMostFeatures);
  return {tensor.data<float>(), static_cast<int>(tensor.shape()[0]),
          static_cast<int>(tensor.shape()[1])};
}

}  // namespace zerohop::nodes
