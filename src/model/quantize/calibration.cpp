#include "model/quantize/calibration.hpp"

#include <array>
#include <numeric>

#include "core/cpu_device.hpp"
#include "core/worker_pool.hpp"
#include "model/quantize/histogram.hpp"
#include "model/quantize/int8.hpp"
#include "model/quantize/prepare.hpp"
#include "model/quantize/probe.hpp"

namespace zerohop::quantize {
namespace {

/// A tensor that layers read.
struct Watched {
  std::string name;
  Group* group;
  Histogram histogram;
};

/// The mean of `function` over the values, summed in lanes that the compiler can vectorise.
template <class Function>
double mean_of(std::span<const float> values, const Function& function) {
  constexpr std::size_t kLanes = 16;
  std::array<float, kLanes> sums{};
  std::size_t index = 0;
  for (; index + kLanes <= values.size(); index += kLanes) {
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      sums[lane] += function(values[index + lane]);
    }
  }
  for (; index < values.size(); ++index) {
    sums[0] += function(values[index]);
  }
  return std::accumulate(sums.begin(), sums.end(), 0.0) / static_cast<double>(values.size());
}

/// `tensor` is [batch, channels, height, width], and is `share` of all that will be seen.
template <class Function>
void add_means(std::vector<double>& means, const Tensor& tensor, double share,
               const Function& function) {
  const Shape& shape = tensor.shape();
  const std::size_t area = shape[2] * shape[3];
  means.resize(shape[1]);
  for (std::int64_t plane = 0; plane < shape[0] * shape[1]; ++plane) {
    means[plane % shape[1]] += share / static_cast<double>(shape[0]) *
                               mean_of({tensor.data<float>() + plane * area, area}, function);
  }
}

void add_all_means(Watched& one, const Tensor& tensor, double share) {
  Group& group = *one.group;
  add_means(group.exact_means.at(one.name), tensor, share, std::identity());
  for (Rounding& rounding : group.roundings) {
    add_means(rounding.means.at(one.name), tensor, share,
              [scale = rounding.scale](float value) { return to_int8(value / scale) * scale; });
  }
}

}  // namespace

void calibrate(std::vector<Group>& groups, const rewrite::Draft& draft, const Frames& frames,
               const std::function<void(double)>& on_progress) {
  std::vector<std::string> names;
  std::vector<Watched> watched;
  for (Group& group : groups) {
    for (const Layer& layer : group.layers) {
      if (group.exact_means.try_emplace(layer.input).second) {
        names.push_back(layer.input);
        watched.push_back({layer.input, &group});
      }
    }
    // Now, so that the threads below change no map.
    group.roundings.fill({.means = group.exact_means});
  }

  const std::shared_ptr<const OnnxFile> probe = exposing(draft, names);
  WorkerPool pool(available_cores());
  double done = 0;
  const auto pass = [&](const auto& look) {
    run_frames(probe, frames, spread(frames.size(), frames.size()),
               [&](std::span<const Tensor> tensors, int count) {
                 const double share = static_cast<double>(count) / frames.size();
                 pool.for_each(static_cast<int>(tensors.size()), [&](int index, int /*worker*/) {
                   look(watched[index], tensors[index], share);
                 });
                 on_progress((done += count) / (2 * frames.size()));
               });
  };

  pass([](Watched& one, const Tensor& tensor, double /*share*/) {
    one.histogram.add({tensor.data<float>(), static_cast<std::size_t>(tensor.shape().elements())});
  });
  pool.for_each(static_cast<int>(groups.size()), [&](int index, int /*worker*/) {
    Histogram all;
    for (const Watched& one : watched) {
      if (one.group == &groups[index]) {
        all.merge(one.histogram);
      }
    }
    if (!all.is_finite()) {
      throw not_quantizable(draft.source(), "the frames give it infinities or NaNs",
                            "check its weights and its preprocessing");
    }
    // Least squares alone would often clip too much: the rare large values are the objects.
    auto& [whole, clipped, tight] = groups[index].roundings;
    whole.scale = all.whole_scale();
    clipped.scale = all.clipped_scale(2.5F);
    tight.scale = all.clipped_scale(2);
  });
  pass(add_all_means);
}

}  // namespace zerohop::quantize
