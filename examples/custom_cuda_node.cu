// A node with a CUDA kernel of its own. It counts each frame's bright pixels, and only the counts
// leave the GPU.

#include <cstdint>
#include <iostream>
#include <stdexcept>

#include <cuda_runtime.h>
#include <zerohop/zerohop.hpp>

namespace nodes = zerohop::nodes;

namespace {

constexpr int kTile = 16;
constexpr int kBright = 128;

__global__ void count_bright(zerohop::ImageView grey, int* total) {
  const int x = blockIdx.x * kTile + threadIdx.x;
  const int y = blockIdx.y * kTile + threadIdx.y;
  const bool is_inside = x < grey.size.width && y < grey.size.height;
  const int in_tile = __syncthreads_count(is_inside && grey.channels[0].at(x, y) >= kBright);
  if (threadIdx.x == 0 && threadIdx.y == 0) {
    atomicAdd(total, in_tile);
  }
}

void check(cudaError_t status) {
  if (status != cudaSuccess) {
    throw std::runtime_error(cudaGetErrorString(status));
  }
}

// It only enqueues. The run orders the stream behind earlier nodes, and keeps the memory alive.
void enqueue_count(zerohop::Sample& sample, zerohop::NodeContext& context) {
  const auto stream = static_cast<cudaStream_t>(context.cuda_stream());
  const zerohop::ImageView& grey = sample.image().view();
  const zerohop::Tensor total(context.acquire(sizeof(int)), zerohop::DataType::Int32, {1});

  const dim3 tiles((grey.size.width + kTile - 1) / kTile, (grey.size.height + kTile - 1) / kTile);
  check(cudaMemsetAsync(total.data<int>(), 0, sizeof(int), stream));
  count_bright<<<tiles, dim3(kTile, kTile), 0, stream>>>(grey, total.data<int>());
  check(cudaGetLastError());
  sample.set_tensor("bright", total);
}

}  // namespace

int main(int count, char** arguments) try {
  if (count != 2) {
    std::cerr << "usage: custom_cuda_node VIDEO\n";
    return 2;
  }
  zerohop::Contract contract;
  contract.name = "count bright";
  contract.place = zerohop::Place::Device;
  contract.needs_image = zerohop::Need::Yes;
  contract.gives_tensors = {{"bright", zerohop::DataType::Int32, {1}}};

  zerohop::Graph graph;
  graph.add(nodes::VideoInput(arguments[1]))
      .add(nodes::ColorConvert{.format = zerohop::PixelFormat::Gray})
      .add(contract, enqueue_count)
      .add(nodes::Output());

  for (const zerohop::Sample& frame : graph.build({.device = zerohop::Device::cuda()})) {
    std::cout << *frame.tensor("bright").data<int>() << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
