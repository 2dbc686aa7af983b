#include "engine/cuda/trials.hpp"

#include <algorithm>
#include <limits>

#include "core/cuda/cuda_support.hpp"
#include "core/device_context.hpp"
#include "engine/cuda/kernels.hpp"
#include "engine/cuda/trial_kernels.hpp"
#include "zerohop/error.hpp"

namespace zerohop::native {

double time_launch(Queue& queue, const Launch& launch, double seconds_to_beat) {
  constexpr int kRounds = 4;
  constexpr int kRepeats = 3;
  const std::unique_ptr<Fence> start = queue.device().make_fence();
  const std::unique_ptr<Fence> end = queue.device().make_fence();
  // The first launch loads the kernel.
  launch(stream_of(queue));
  double best = std::numeric_limits<double>::infinity();
  for (int round = 0; round < kRounds; ++round) {
    const int repeats = round == 0 ? 1 : kRepeats;
    hold(stream_of(queue));
    queue.record(*start);
    for (int repeat = 0; repeat < repeats; ++repeat) {
      launch(stream_of(queue));
    }
    queue.record(*end);
    end->wait();
    best = std::min(best, end->seconds_since(*start) / repeats);
    if (best > 10 * seconds_to_beat) {
      break;
    }
  }
  return best;
}

Trial::Trial(Queue& queue, const Convolution& layer, std::size_t workspace_bytes)
    : queue_(queue), layer_(layer), expected_(layer.output) {
  DeviceContext& device = queue.device();
  workspace_ = device.allocate(workspace_bytes, Purpose::Device);
  comparison_ = device.allocate(sizeof(Comparison), Purpose::Device);
  expected_memory_ =
      device.allocate(sizeof(__half) * expected_.pixels() * expected_.pitch, Purpose::Device);
  expected_.data = expected_memory_.as<__half>();

  fill_with_noise(layer.input, layer.batch, 1, stream_of(queue));
  if (layer.residual.data != nullptr) {
    fill_with_noise(layer.residual, layer.batch, 2, stream_of(queue));
  }
  Convolution one_item = layer;
  one_item.batch = 1;
  one_item.output = expected_;
  launch_plain(one_item, stream_of(queue));
}

double Trial::time(const ConvolutionKernel& kernel) {
  try {
    kernel.prepare(layer_, workspace_.data(), stream_of(queue_));
    const Launch launch = [&](cudaStream_t stream) {
      kernel.launch(layer_, workspace_.data(), stream);
    };
    const double seconds = time_launch(queue_, launch, best_seconds_);
    best_seconds_ = std::min(best_seconds_, seconds);
    return seconds;
  } catch (const Error& error) {
    if (error.code() != "runtime.cudnn") {
      throw;
    }
    cudaGetLastError();
    return std::numeric_limits<double>::infinity();
  }
}

bool Trial::is_right(const ConvolutionKernel& kernel) {
  cudaStream_t stream = stream_of(queue_);
  // Or it could pass on what an earlier kernel wrote.
  fill_with_noise(layer_.output, layer_.batch, 3, stream);
  kernel.prepare(layer_, workspace_.data(), stream);
  kernel.launch(layer_, workspace_.data(), stream);
  compare(layer_.output, layer_.batch, expected_, comparison_.as<Comparison>(), stream);
  const Buffer host = Buffer::allocate(sizeof(Comparison));
  queue_.copy(comparison_, host);
  queue_.synchronize();
  const Comparison& found = *host.as<Comparison>();
  const Format& format = layer_.output.format;
  // A sum near the middle of two integers may fairly go to either, but few are so near.
  const float rounding = format.is_quantised() ? format.coding.scale() : 0;
  const unsigned elements = layer_.output.pixels() * layer_.output.channels;
  return found.items_differ == 0 && found.other_integers <= elements / 10 + 1 &&
         found.largest_error <= 0.005F * found.largest_expected + 0.002F + rounding;
}

}  // namespace zerohop::native
