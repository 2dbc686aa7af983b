#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "runtime/pipeline.hpp"
#include "zerohop/graph.hpp"

namespace zerohop::testing {

/// Builds on a test's own devices.
inline Run build_on(const std::vector<std::shared_ptr<DeviceContext>>& devices, const Graph& graph,
                    const RunOptions& options = {}) {
  return Run(
      std::make_unique<Pipeline>(graph, options, [&] { return OpenedDevices{devices, {}}; }));
}

inline Run build_on(const std::shared_ptr<DeviceContext>& device, const Graph& graph,
                    const RunOptions& options = {}) {
  return build_on(std::vector{device}, graph, options);
}

/// Streams of the given lengths, a frame from each in turn. `fill` completes each sample.
class FrameSource final : public Node {
 public:
  static constexpr std::int64_t kEndless = -1;

  std::vector<std::int64_t> lengths;
  Size size{64, 48};
  bool gives_image = false;
  bool gives_objects = false;
  std::function<void(Sample&)> fill = [](Sample& /*sample*/) {};

  explicit FrameSource(std::vector<std::int64_t> stream_lengths)
      : lengths(std::move(stream_lengths)) {}

  Contract contract() const override {
    return {.name = "frames",
            .role = Role::Source,
            .gives_image = gives_image,
            .gives_objects = gives_objects};
  }

  void open(NodeContext& context) override {
    while (streams_.size() < lengths.size()) {
      streams_.push_back(context.add_stream({.source = "camera", .fps = 10}));
    }
  }

  void process(std::span<Sample> /*batch*/, NodeContext& context) override {
    for (const auto& stream : streams_) {
      const std::int64_t length = lengths[stream->index];
      if (frame_ == length) {
        context.end_stream(stream->id);
      } else if (frame_ < length || length == kEndless) {
        Sample sample(stream, frame_, static_cast<double>(frame_) / stream->fps, size);
        fill(sample);
        context.emit(std::move(sample));
      }
    }
    if (std::ranges::none_of(lengths,
                             [&](auto length) { return length == kEndless || frame_ < length; })) {
      context.finish();
    }
    ++frame_;
  }

 private:
  std::vector<std::shared_ptr<const Stream>> streams_;
  std::int64_t frame_ = 0;
};

/// Calls `visit` on each sample, and passes it on.
class Step final : public Node {
 public:
  using Visit = std::function<void(Sample&, NodeContext&)>;

  explicit Step(
      Contract terms, Visit visit = [](Sample& /*sample*/, NodeContext& /*context*/) {})
      : terms_(std::move(terms)), visit_(std::move(visit)) {}

  Contract contract() const override { return terms_; }

  void process(std::span<Sample> batch, NodeContext& context) override {
    for (Sample& sample : batch) {
      visit_(sample, context);
      context.emit(std::move(sample));
    }
  }

 private:
  Contract terms_;
  Visit visit_;
};

inline Step plain_output() {
  return Step({.name = "output", .role = Role::Output});
}

/// Its pixels are not initialised.
inline Image blank_image(Size size = {4, 4}) {
  return Image::from_rgb(Buffer::allocate(3UL * size.width * size.height), size);
}

inline Tensor tensor_of(std::int32_t value) {
  Tensor tensor = Tensor::allocate(DataType::Int32, {1});
  *tensor.data<std::int32_t>() = value;
  return tensor;
}

inline TensorSpec one_number(std::string name) {
  return {std::move(name), DataType::Int32, {1}};
}

inline std::vector<Sample> pull_all(Run& run) {
  std::vector<Sample> samples;
  for (const Sample& sample : run) {
    samples.push_back(sample);
  }
  return samples;
}

}  // namespace zerohop::testing
