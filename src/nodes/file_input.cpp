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
    for (StageContext* const lane : stage.lanes()) {
      shares_.push_back({lane});
    }
    inputs_.resize(sources_.size());
    for (std::size_t index = 0; index < inputs_.size(); ++index) {
      Share& share = *(inputs_[index].share = &shares_[index % shares_.size()]);
      share.folders += is_folder(sources_[index]) ? 1 : 0;
      share.videos += is_video(sources_[index]) ? 1 : 0;
    }
    for (Share& share : shares_) {
      DeviceContext& device = share.lane->queue().device();
      device.bind_thread();
      share.spare_bytes =
          device.free_bytes() / kMemoryParts / std::max(share.folders + share.videos, 1);
    }
    open_inputs(stage);
    const int batch = stage.batch_size() / static_cast<int>(shares_.size());
    for (Share& share : shares_) {
      start(share, batch);
    }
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
      const Input& input = *turns_[turn_];
      const auto timeout = emitted == 0 ? kSourcePatience : std::chrono::milliseconds(0);
      const bool more = input.thread->frames().pop(next_, 1, {.timeout = timeout});
      if (more && next_.empty()) {
        break;
      }
      if (report_of(input).frames == 0) {
        start_next(input.waiting_list(), 1);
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
  struct Input;

  /// One device's part of the inputs.
  struct Share {
    StageContext* lane = nullptr;
    int folders = 0;
    int videos = 0;
    std::size_t spare_bytes = 0;
    BufferPool* buffers = nullptr;
    int spares = 0;
    /// Inputs that have not started. Each starts when one before it has given its first frame.
    std::deque<Input*> waiting_singles;
    std::deque<Input*> waiting_others;
  };

  struct Input {
    Share* share = nullptr;
    std::unique_ptr<DecodingThread> thread;
    std::shared_ptr<const Stream> stream;
    /// One image. A shell pattern can name thousands, so only a few are decoded at a time.
    bool is_single = false;

    std::deque<Input*>& waiting_list() const {
      return is_single ? share->waiting_singles : share->waiting_others;
    }
  };

  void open_inputs(StageContext& stage) {
    const int count = static_cast<int>(sources_.size());
    const auto failures = open_sources(count, /*may_all_fail=*/false, [&](int index) {
      const Share& share = *inputs_[index].share;
      const ReaderOptions reading{decode_,
                                  std::max(share.folders, 1),
                                  {decoders_, share.videos, share.spare_bytes, max_frames_},
                                  stage.facts().sound_listeners,
                                  stage.facts().replay_seconds};
      share.lane->queue().device().bind_thread();
      inputs_[index].thread =
          std::make_unique<DecodingThread>(sources_[index], reading, *share.lane);
    });

    for (int index = 0; index < count; ++index) {
      Input& input = inputs_[index];
      StageContext& lane = *input.share->lane;
      StreamStats& report = reports_[index];
      report.device = lane.device();
      if (const std::optional<Error>& failure = failures[index]) {
        // It keeps its number, so that the others have theirs.
        report.id = lane.add_stream({.source = report.source, .name = report.name})->id;
        report.state = StreamState::Failed;
        report.problem = failure->what();
        unopened_.push_back(report.id);
        stage.defer_error(*failure);
        continue;
      }
      Stream stream = input.thread->describe();
      input.is_single = stream.is_stills && stream.expected_frames == 1;
      stream.expected_frames = std::min(stream.expected_frames, max_frames_);
      stream.name = report.name;
      input.stream = lane.add_stream(std::move(stream));
      report.id = input.stream->id;
      turns_.push_back(&input);
      input.waiting_list().push_back(&input);
    }
  }

  // A device's streams share one pool, so that the last one left can still fill batches. Each can
  // hold only so many buffers, which leaves one for whichever stream's turn it is.
  void start(Share& share, int batch) {
    const bool on_gpu = share.lane->queue().device().is_asynchronous();
    int held = std::min(static_cast<int>(share.waiting_singles.size()), batch);
    for (const Input* const input : share.waiting_others) {
      held += DecodingThread::kReadAhead + 1 + input->thread->holding().needed;
    }
    share.buffers =
        &share.lane->add_pool(Purpose::Device, {held + batch, held + (on_gpu ? 5 : 2) * batch});
    for (const Input* const input : turns_) {
      if (const int spares = input->thread->holding().spare; input->share == &share && spares > 0) {
        share.buffers->add_spares(spares, share.spare_bytes);
        share.spares += spares;
      }
    }
    start_next(share.waiting_singles, batch);
    start_next(share.waiting_others, on_gpu ? kOpeningAtOnce : static_cast<int>(inputs_.size()));
  }

  void start_next(std::deque<Input*>& waiting, int count) const {
    for (; count > 0 && !waiting.empty(); --count) {
      const Input& input = *waiting.front();
      input.thread->start(*input.share->buffers, input.share->spares, max_frames_);
      waiting.pop_front();
    }
  }

  /// Only this stage's thread changes it, so that one needs no lock to read it.
  StreamStats& report_of(const Input& input) { return reports_[input.stream->index]; }

  void note_end(const Input& input) {
    const std::scoped_lock lock(reports_mutex_);
    StreamStats& report = report_of(input);
    const std::string& failure = input.thread->failure();
    report.problem = failure.empty() ? input.thread->loss() : failure;
    report.state = failure.empty() ? StreamState::Ended : StreamState::Failed;
  }

  Sample to_sample(const Input& input, Frame frame) {
    const std::scoped_lock lock(reports_mutex_);
    StreamStats& report = report_of(input);
    report.state = StreamState::Running;
    report.size = frame.image.size();

    Sample sample(input.stream, report.frames++, frame.time, frame.image.size());
    sample.set_source(std::move(frame.source));
    sample.set_image(std::move(frame.image));
    return sample;
  }

  std::vector<std::filesystem::path> sources_;
  DecodeMode decode_;
  std::int64_t max_frames_;
  std::optional<int> decoders_;
  int step_ = 0;
  std::vector<Share> shares_;
  std::vector<Input> inputs_;
  /// The streams of sources that failed to open, until they are ended.
  std::vector<int> unopened_;
  /// The inputs that have not ended.
  std::vector<Input*> turns_;
  std::size_t turn_ = 0;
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
