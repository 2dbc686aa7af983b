#include <algorithm>
#include <deque>
#include <limits>
#include <mutex>
#include <utility>

#include "media/video_reader.hpp"
#include "nodes/decoding_thread.hpp"
#include "nodes/video_input.hpp"
#include "runtime/controls.hpp"
#include "runtime/plannable.hpp"
#include "runtime/stage_context.hpp"
#include "zerohop/nodes.hpp"

namespace zerohop::nodes {
namespace {

constexpr std::int64_t kNoLimit = std::numeric_limits<std::int64_t>::max();
/// Frames that are decoded early get this part of the free memory. The network has yet to open.
constexpr int kMemoryParts = 4;
/// NVDEC sessions open one at a time, a tenth of a second each, and hold up the network's start.
/// If all of them raced, the stream whose turn is first might be last.
constexpr int kOpeningAtOnce = 8;

/// Takes a frame from each stream in turn. That order is what makes whole runs repeatable.
class FileInputNode final : public Node, public Plannable, public Reporting {
 public:
  explicit FileInputNode(const VideoInput& options)
      : sources_(options.sources),
        decode_(options.decode),
        max_frames_(options.max_frames.value_or(kNoLimit)),
        decoders_(options.decoders) {
    const std::vector<std::string> names = names_for(options);
    for (std::size_t index = 0; index < names.size(); ++index) {
      reports_.push_back({.name = names[index], .source = sources_[index]});
    }
  }

  Contract contract() const override {
    return {.name = "decode",
            .role = Role::Source,
            .place = Place::Device,
            .gives_image = true,
            .reads = files_read_for(sources_)};
  }

  void explain(PlanStep& step, const PlanTarget& /*target*/) const override {
    for (const std::filesystem::path& source : sources_) {
      if (decoders_ != 1 && is_video(source)) {
        step.choices.push_back(explain_cutting(source, max_frames_));
      }
    }
  }

  void open(NodeContext& context) override {
    StageContext& stage = StageContext::of(context);
    step_ = stage.add_step("decode");
    const int count = static_cast<int>(sources_.size());
    const int batch = stage.batch_size();
    const bool on_gpu = stage.queue().device().is_asynchronous();
    const auto folders = static_cast<int>(std::ranges::count_if(sources_, is_folder));
    const auto videos = static_cast<int>(std::ranges::count_if(sources_, is_video));
    const std::size_t spare_bytes =
        stage.queue().device().free_bytes() / kMemoryParts / std::max(folders + videos, 1);
    open_inputs(stage, {decode_,
                        std::max(folders, 1),
                        {decoders_, videos, spare_bytes, max_frames_},
                        stage.facts().sound_listeners,
                        stage.facts().replay_seconds});

    // The streams share one pool, so that the last one left can still fill batches. Each can hold
    // only so many buffers, which leaves one for whichever stream's turn it is.
    const int singles = static_cast<int>(waiting_singles_.size());
    int held = std::min(singles, batch);
    for (const Input* const input : waiting_others_) {
      held += DecodingThread::kReadAhead + 1 + input->thread->holding().needed;
    }
    buffers_ = &stage.add_pool(Purpose::Device, {held + batch, held + (on_gpu ? 5 : 2) * batch});
    for (const Input* const input : turns_) {
      if (const int spares = input->thread->holding().spare; spares > 0) {
        buffers_->add_spares(spares, spare_bytes);
        spares_ += spares;
      }
    }

    start_next(waiting_singles_, batch);
    start_next(waiting_others_, on_gpu ? kOpeningAtOnce : count);
    next_.reserve(1);
  }

  void process(std::span<Sample> /*batch*/, NodeContext& context) override {
    for (const int stream : std::exchange(unopened_, {})) {
      context.end_stream(stream);
    }
    int emitted = 0;
    double seconds = 0;
    while (emitted < context.batch_size() && !turns_.empty()) {
      turn_ %= turns_.size();
      Input& input = *turns_[turn_];
      const auto timeout = emitted == 0 ? kSourcePatience : std::chrono::milliseconds(0);
      const bool more = input.thread->frames().pop(next_, 1, {.timeout = timeout});
      if (more && next_.empty()) {
        break;
      }
      if (input.frames == 0) {
        start_next(input.is_single ? waiting_singles_ : waiting_others_, 1);
      }
      if (!more) {
        note_end(input);
        context.end_stream(input.stream->id);
        std::erase(turns_, &input);
        continue;
      }
      seconds += next_.front().seconds / static_cast<double>(turns_.size());
      context.emit(to_sample(input, std::move(next_.front().frame)));
      next_.clear();
      ++emitted;
      ++turn_;
    }
    StageContext::of(context).journal().add_work(step_, seconds, emitted);
    if (turns_.empty()) {
      context.finish();
    }
  }

  void close(NodeContext& /*context*/) override {
    for (const Input& input : inputs_) {
      if (input.thread) {
        input.thread->stop();
        note_end(input);
      }
    }
  }

  void report(Stats& stats) const override {
    const std::scoped_lock lock(reports_mutex_);
    stats.streams.insert(stats.streams.end(), reports_.begin(), reports_.end());
  }

 private:
  struct Input {
    std::unique_ptr<DecodingThread> thread;
    std::shared_ptr<const Stream> stream;
    std::int64_t frames = 0;
    /// One image. A shell pattern can name thousands, so only a few are decoded at a time.
    bool is_single = false;
  };

  void open_inputs(StageContext& stage, const ReaderOptions& reading) {
    DeviceContext& device = stage.queue().device();
    const int count = static_cast<int>(sources_.size());
    inputs_.resize(count);
    const auto failures = open_sources(count, /*may_all_fail=*/false, [&](int index) {
      device.bind_thread();
      inputs_[index].thread = std::make_unique<DecodingThread>(sources_[index], reading, stage);
    });

    for (int index = 0; index < count; ++index) {
      StreamStats& report = reports_[index];
      if (const std::optional<Error>& failure = failures[index]) {
        // It keeps its number, so that the others have theirs.
        report.id = stage.add_stream({.source = report.source, .name = report.name})->id;
        report.state = StreamState::Failed;
        report.problem = failure->what();
        unopened_.push_back(report.id);
        stage.defer_error(*failure);
        continue;
      }
      Input& input = inputs_[index];
      Stream stream = input.thread->describe();
      input.is_single = stream.is_stills && stream.expected_frames == 1;
      stream.expected_frames = std::min(stream.expected_frames, max_frames_);
      stream.name = report.name;
      input.stream = stage.add_stream(std::move(stream));
      report.id = input.stream->id;
      turns_.push_back(&input);
      (input.is_single ? waiting_singles_ : waiting_others_).push_back(&input);
    }
  }

  void start_next(std::deque<Input*>& waiting, int count) {
    for (; count > 0 && !waiting.empty(); --count) {
      waiting.front()->thread->start(*buffers_, spares_, max_frames_);
      waiting.pop_front();
    }
  }

  void note_end(const Input& input) {
    const std::scoped_lock lock(reports_mutex_);
    StreamStats& report = reports_[input.stream->index];
    report.problem = input.thread->failure();
    report.state = report.problem.empty() ? StreamState::Ended : StreamState::Failed;
  }

  Sample to_sample(Input& input, Frame frame) {
    const std::scoped_lock lock(reports_mutex_);
    StreamStats& report = reports_[input.stream->index];
    report.state = StreamState::Running;
    report.size = frame.image.size();
    ++report.frames;

    Sample sample(input.stream, input.frames++, frame.time, frame.image.size());
    sample.set_source(std::move(frame.source));
    sample.set_image(std::move(frame.image));
    return sample;
  }

  std::vector<std::filesystem::path> sources_;
  DecodeMode decode_;
  std::int64_t max_frames_;
  std::optional<int> decoders_;
  int step_ = 0;
  BufferPool* buffers_ = nullptr;
  int spares_ = 0;
  std::vector<Input> inputs_;
  /// The streams of sources that failed to open, until they are ended.
  std::vector<int> unopened_;
  /// The inputs that have not ended.
  std::vector<Input*> turns_;
  std::size_t turn_ = 0;
  /// Inputs that have not started. Each starts when one before it has given its first frame.
  std::deque<Input*> waiting_singles_;
  std::deque<Input*> waiting_others_;
  std::vector<DecodingThread::Decoded> next_;
  mutable std::mutex reports_mutex_;
  /// By source.
  std::vector<StreamStats> reports_;
};

}  // namespace

std::unique_ptr<Node> make_file_input(const VideoInput& options) {
  return std::make_unique<FileInputNode>(options);
}

}  // namespace zerohop::nodes
