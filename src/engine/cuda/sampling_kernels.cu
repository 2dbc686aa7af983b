#include "core/cuda/cuda_support.hpp"
#include "engine/cuda/kernels.hpp"
#include "engine/cuda/walk.cuh"

namespace zerohop::native {
namespace {

template <int Width>
__device__ void add_weighted(Floats<Width>& sums, const Floats<Width>& values, float weight) {
#pragma unroll
  for (int lane = 0; lane < Width; ++lane) {
    sums[lane] = fmaf(values[lane], weight, sums[lane]);
  }
}

struct Table {
  explicit Table(const Operand& operand)
      : entries(static_cast<const float2*>(operand.data)), taps(operand.layout.shape[1]) {}

  /// A place in the image, and its weight.
  const float2* entries;
  int taps;
};

/// With `Taps` other than 0, which must be that of both tables, all loads are under way at once.
template <int Taps>
__global__ void resample_image(Images input, Images output, Table rows, Table columns) {
  const Place<kGroup> place(output);
  if (!place.is_inside) {
    return;
  }
  const int down = Taps == 0 ? rows.taps : Taps;
  const int across = Taps == 0 ? columns.taps : Taps;
  Floats<kGroup> sums{};
  for (int tap = 0; tap < down * across; ++tap) {
    const float2 row = rows.entries[place.y * down + tap / across];
    const float2 column = columns.entries[place.x * across + tap % across];
    const int pixel = static_cast<int>(row.x) * input.width + static_cast<int>(column.x);
    add_weighted(sums, load<kGroup>(input.at(place.item, pixel, place.channel)), row.y * column.y);
  }
  store(sums, output.at(place.item, place.pixel, place.channel));
}

struct Planes {
  Elements elements;
  int height;
  int width;
  int row_stride;
  int column_stride;
};

/// A thread takes `Width` channels at one point.
template <int Width>
__global__ void sample_at_points(SampleGrid sample, Walk<3> walk, Elements output, Planes planes,
                                 Elements points, int x_to_y) {
  if (job_index() >= walk.places) {
    return;
  }
  const std::array<int, 3> at = walk.offsets(job_index());
  const float x = sample.place_of(points.read<1>(at[2])[0], planes.width);
  const float y = sample.place_of(points.read<1>(at[2] + x_to_y)[0], planes.height);
  Floats<Width> sums{};
#pragma unroll
  for (int corner = 0; corner < 4; ++corner) {
    const int row = __float2int_rd(y) + corner / 2;
    const int column = __float2int_rd(x) + corner % 2;
    if (row >= 0 && row < planes.height && column >= 0 && column < planes.width) {
      const int offset = at[1] + row * planes.row_stride + column * planes.column_stride;
      add_weighted(sums, planes.elements.read<Width>(offset),
                   (1 - fabsf(y - row)) * (1 - fabsf(x - column)));
    }
  }
  output.write(at[0], sums);
}

}  // namespace

void launch(const Resample& /*resample*/, const Operands& operands, cudaStream_t stream) {
  const Images output = images_of(operands.output);
  const Table rows(operands.inputs[Resample::Rows]);
  const Table columns(operands.inputs[Resample::Columns]);
  const auto kernel = rows.taps == 2 && columns.taps == 2 ? resample_image<2> : resample_image<0>;
  kernel<<<Place<kGroup>::grid(output, operands.batch), kBlockThreads, 0, stream>>>(
      images_of(operands.inputs[Resample::Image]), output, rows, columns);
  check_launch("resample an image");
}

void launch(const SampleGrid& sample, const Operands& operands, cudaStream_t stream) {
  constexpr int kChannels = 1;
  const Layout& image = operands.inputs[SampleGrid::Image].layout;
  const Shape& grid = operands.inputs[SampleGrid::Grid].layout.strides;
  const Layout& output = operands.output.layout;
  const bool is_wide = has_runs(image, kChannels, kGroup) && has_runs(output, kChannels, kGroup);
  const Walk<3> walk(run_starts({output,
                                 {output.shape, {image.strides[0], image.strides[1], 0, 0}},
                                 {output.shape, {grid[0], 0, grid[1], grid[2]}}},
                                kChannels, is_wide ? kGroup : 1));
  const Planes planes{Elements(operands.inputs[SampleGrid::Image]),
                      static_cast<int>(image.shape[2]), static_cast<int>(image.shape[3]),
                      static_cast<int>(image.strides[2]), static_cast<int>(image.strides[3])};
  const auto kernel = is_wide ? sample_at_points<kGroup> : sample_at_points<1>;
  kernel<<<grid_for(walk.places, operands.batch), kBlockThreads, 0, stream>>>(
      sample, walk, Elements(operands.output), planes, Elements(operands.inputs[SampleGrid::Grid]),
      grid[3]);
  check_launch("sample an image at a grid");
}

}  // namespace zerohop::native
