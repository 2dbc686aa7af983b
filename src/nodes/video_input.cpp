#include <algorithm>
#include <limits>
#include <utility>

#include "core/cpu_device.hpp"
#include "core/options.hpp"
#include "core/worker_pool.hpp"
#include "nodes/decoding_thread.hpp"
#include "runtime/stage_context.hpp"
#include "zerohop/nodes.hpp"

namespace zerohop::nodes {
namespace {

constexpr std::int64_t kNoLimit = std::numeric_limits<std::int64_t>::max();
// How soon the node notices that the run is closing while a decoder is slow.
constexpr auto kPatience = std::chrono::milliseconds(50);

/// Takes a frame from each stream in turn. That order is what makes whole runs repeatable.
class VideoInputNode final : public Node {
 public:
  explicit VideoInputNode(VideoInput options) : options_(std::move(options)) {
    if (options_.sources.empty()) {
      throw Error("misconfig.option", "there is no input", "name a video, an image or a folder");
    }
    require_within<std::int64_t>("the most frames", max_frames(), 1, kNoLimit);
  }

  Contract contract() const override {
    return {.name = "decode",
            .role = Role::Source,
            .place = Place::Device,
            .gives_image = true,
            .reads = options_.sources};
  }

  void open(NodeContext& context) override {
    StageContext& stage = StageContext::of(context);
    step_ = stage.add_step("decode");
    open_inputs(stage);
    for (Input& input : inputs_) {
      Stream stream = input.thread->describe();
      stream.expected_frames = std::min(stream.expected_frames, max_frames());
      input.stream = context.add_stream(std::move(stream));
      input.thread->start(max_frames());
      turns_.push_back(&input);
    }
    next_.reserve(1);
  }

  void process(std::span<Sample> /*batch*/, NodeContext& context) override {
    int emitted = 0;
    double seconds = 0;
    while (emitted < context.batch_size() && !turns_.empty()) {
      turn_ %= turns_.size();
      Input& input = *turns_[turn_];
      const auto timeout = emitted == 0 ? kPatience : std::chrono::milliseconds(0);
      if (!input.thread->frames().pop(next_, 1, {.timeout = timeout})) {
        context.end_stream(input.stream->id);
        std::erase(turns_, &input);
        continue;
      }
      if (next_.empty()) {
        break;
      }
      seconds += next_.front().seconds / static_cast<double>(turns_.size());
      context.emit(to_sample(input, std::move(next_.front().frame)));
      next_.clear();
      ++emitted;
      ++turn_;
    }
    StageContext::of(context).journal().add_work(step_, seconds, emitted);
  }

  void close(NodeContext& /*context*/) override {
    for (Input& input : inputs_) {
      input.thread->stop();
    }
  }

 private:
  struct Input {
    std::unique_ptr<DecodingThread> thread;
    std::shared_ptr<const Stream> stream;
    std::int64_t frames = 0;
  };

  std::int64_t max_frames() const { return options_.max_frames.value_or(kNoLimit); }

  void open_inputs(StageContext& stage) {
    DeviceContext& device = stage.queue().device();
    const int count = static_cast<int>(options_.sources.size());
    const int batch = stage.batch_size();
    const ReaderOptions reading{.decode = options_.decode,
                                .batch = device.is_asynchronous() ? std::max(batch / count, 1) : 1};

    // The streams share one pool, so that the last one left can still fill batches. Each can hold
    // only so many buffers, which leaves one for whichever stream's turn it is.
    const int held_by_threads = count * (DecodingThread::kReadAhead + reading.batch);
    const int batches_downstream = device.is_asynchronous() ? 5 : 2;
    buffers_ = std::make_unique<BufferPool>(
        device, Purpose::Device,
        BufferPool::Count{held_by_threads + batch, held_by_threads + batches_downstream * batch});

    // Probing a file decodes a little of it, so many inputs are worth opening side by side.
    inputs_.resize(count);
    WorkerPool(std::min(count, available_cores())).for_each(count, [&](int index, int /*worker*/) {
      device.bind_thread();
      inputs_[index].thread = std::make_unique<DecodingThread>(options_.sources[index], reading,
                                                               device, *buffers_, stage.journal());
    });
  }

  static Sample to_sample(Input& input, Frame frame) {
    Sample sample(input.stream, input.frames++, frame.time, frame.image.size());
    sample.set_source(std::move(frame.source));
    sample.set_image(std::move(frame.image));
    return sample;
  }

  VideoInput options_;
  int step_ = 0;
  std::unique_ptr<BufferPool> buffers_;
  std::vector<Input> inputs_;
  /// The inputs that have not ended.
  std::vector<Input*> turns_;
  std::size_t turn_ = 0;
  std::vector<DecodingThread::Decoded> next_;
};

}  // namespace

VideoInput::VideoInput(std::filesystem::path source) : sources{std::move(source)} {}

VideoInput::VideoInput(std::vector<std::filesystem::path> all_sources)
    : sources(std::move(all_sources)) {}

std::unique_ptr<Node> VideoInput::make() const {
  return std::make_unique<VideoInputNode>(*this);
}

}  // namespace zerohop::nodes
