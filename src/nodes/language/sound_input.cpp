#include <cmath>
#include <utility>

#include "core/options.hpp"
#include "media/sound/sound_reader.hpp"
#include "nodes/video_input.hpp"
#include "runtime/node_types.hpp"
#include "runtime/stage_context.hpp"
#include "zerohop/speech_nodes.hpp"

namespace zerohop::nodes {
namespace {

const Saveable<SoundInput> kSaveable([](Fields& fields, SoundInput& input) {
  fields.required("sources", input.sources);
});

class SoundInputNode final : public Node {
 public:
  explicit SoundInputNode(const SoundInput& options) : sources_(options.sources) {
    require_within<std::size_t>("the number of sources", sources_.size(), 1, 1 << 16);
  }

  Contract contract() const override {
    return {.name = "read sound",
            .role = Role::Source,
            .gives_tensors = {{kSound, DataType::Float32, {Shape::kDynamic}}},
            .reads = files_read_for(sources_)};
  }

  void open(NodeContext& context) override {
    const std::stop_token stop = StageContext::of(context).queue().device().cancellation();
    readers_.resize(sources_.size());
    const auto failures = open_sources(static_cast<int>(sources_.size()), false, [&](int index) {
      readers_[index] = std::make_unique<SoundReader>(sources_[index], kSoundRate, stop);
    });
    for (std::size_t index = 0; index < sources_.size(); ++index) {
      if (const std::optional<Error>& failure = failures[index]) {
        context.defer_error(*failure);
      }
      const double seconds = readers_[index] ? readers_[index]->seconds() : 0;
      streams_.push_back(context.add_stream({.source = sources_[index],
                                             .fps = 1,
                                             .expected_frames = std::llround(std::ceil(seconds))}));
    }
  }

  void process(std::span<Sample> /*batch*/, NodeContext& context) override {
    std::unique_ptr<SoundReader>& reader = readers_[current_];
    if (reader && read_second(*reader, context)) {
      return;
    }
    reader = nullptr;
    second_ = 0;
    context.end_stream(streams_[current_]->id);
    if (++current_ == readers_.size()) {
      context.finish();
    }
  }

 private:
  /// False at the end.
  bool read_second(SoundReader& reader, NodeContext& context) {
    const Buffer room = context.acquire(kSoundRate * sizeof(float));
    std::size_t count = 0;
    std::optional<Error> failure;
    try {
      count = reader.read({room.as<float>(), kSoundRate});
      failure = count == 0 ? reader.damage() : std::nullopt;
    } catch (const Error& error) {
      failure = error;
    }
    if (failure) {
      context.defer_error(*failure);
    }
    if (count > 0) {
      Sample sample(streams_[current_], second_, static_cast<double>(second_), {});
      sample.set_tensor(kSound, {room, DataType::Float32, {static_cast<std::int64_t>(count)}});
      context.emit(std::move(sample));
      ++second_;
    }
    return count > 0;
  }

  std::vector<std::filesystem::path> sources_;
  std::vector<std::unique_ptr<SoundReader>> readers_;
  std::vector<std::shared_ptr<const Stream>> streams_;
  std::size_t current_ = 0;
  std::int64_t second_ = 0;
};

}  // namespace

std::unique_ptr<Node> SoundInput::make() const {
  return std::make_unique<SoundInputNode>(*this);
}

}  // namespace zerohop::nodes
