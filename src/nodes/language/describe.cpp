#include "nodes/language/describe.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "core/options.hpp"
#include "language/interviewer.hpp"
#include "media/jpeg_compressor.hpp"
#include "nodes/chosen_classes.hpp"
#include "nodes/host_lists.hpp"
#include "runtime/controls.hpp"
#include "runtime/node_types.hpp"

namespace zerohop::nodes {
namespace {

constexpr int kQuality = 90;
/// Longer than a second stage remembers a lost track by default.
constexpr double kForgetSeconds = 60;

constexpr Words<Described, 2> kSubjects{
    {{"tracks", Described::Tracks}, {"events", Described::Events}}};

const Saveable<Describe> kSaveable(
    [](Fields& fields, Describe& node) {
      fields.required("model", node.model);
      fields("name", node.model_options.name);
      fields("projector", node.model_options.projector);
      fields("context", node.model_options.context);
      fields("timeout_seconds", node.model_options.timeout_seconds);
      fields("cache_folder", node.model_options.cache_folder);
      fields.required("prompt", node.options.prompt);
      fields("of", node.options.of, kSubjects);
      fields("classes", node.options.classes);
      fields("max_tokens", node.options.max_tokens);
      fields("max_waiting", node.options.max_waiting);
    },
    [](Describe& node) { node.service = open_chat_service(node.model, node.model_options); });

Description about(const Sample& sample, int track, int class_id, std::string_view label) {
  return {.stream = sample.stream(),
          .stream_name = sample.stream_info().name,
          .frame = sample.frame(),
          .time = sample.time(),
          .capture_time = sample.capture_time(),
          .track = track,
          .class_id = class_id,
          .label = std::string(label)};
}

/// It runs on the device, so that only the lists of objects and the JPEG files reach the host.
class DescribeNode final : public Node, public Reporting {
 public:
  explicit DescribeNode(const Describe& node) : service_(node.service), options_(node.options) {
    service_->require_sight();
    require_within<std::size_t>("the prompt's length", options_.prompt.size(), 1, 1 << 20);
    require_within("the most tokens", options_.max_tokens, 1, 1 << 16);
    require_within("the most waiting questions", options_.max_waiting, 1, 1 << 16);
  }

  Contract contract() const override {
    Contract contract{.name = "describe",
                      .place = Place::Device,
                      .needs_image = Need::Yes,
                      .needs_objects = options_.of == Described::Tracks ? Need::Yes : Need::No,
                      .keeps = 1,
                      .emits_later = true,
                      .reads = {service_->files().model, service_->files().projector}};
    std::erase(contract.reads, std::filesystem::path());
    return contract;
  }

  void open(NodeContext& context) override {
    stage_ = &StageContext::of(context);
    compressor_ = std::make_unique<JpegCompressor>(stage_->queue().device(), kQuality);
    if (options_.of == Described::Tracks) {
      lists_ = std::make_unique<HostLists>(*stage_);
    }
    interviewer_ = std::make_unique<Interviewer>(
        service_, options_, [&journal = stage_->journal()](const Error& error) {
          journal.warn("a description failed: " + error.cause());
        });
  }

  void stream_started(const Sample& first, NodeContext& context) override {
    streams_[first.stream()];
    stream_changed(first, context);
  }

  void stream_changed(const Sample& first, NodeContext& /*context*/) override {
    compressor_->reserve(required_image(first), /*layout_may_change=*/true);
  }

  void process(std::span<Sample> batch, NodeContext& /*context*/) override {
    if (lists_) {
      lists_->fetch(batch);
    }
    for (int index = 0; index < std::ssize(batch); ++index) {
      Sample& sample = batch[index];
      Watched& stream = streams_.at(sample.stream());
      release_held(stream);
      lists_ ? ask_of_tracks(sample, (*lists_)[index].objects.objects(), stream)
             : ask_of_events(sample);
      // A file's last frame must be there to carry the last answers.
      const bool is_file = sample.stream_info().expected_frames > 0 && !sample.capture_time() &&
                           !stage_->facts().is_open_ended;
      stream.held = std::move(sample);
      if (!is_file) {
        release_held(stream);
      }
    }
  }

  void stream_ended(int id, NodeContext& /*context*/) override {
    Watched& stream = streams_.at(id);
    if (stream.held && streams_.size() == 1) {
      interviewer_->await_answers(stage_->queue().device().cancellation());
    }
    release_held(stream);
    streams_.erase(id);
  }

  void close(NodeContext& context) override {
    interviewer_->dismiss();
    const DeliveryStats stats = interviewer_->stats();
    const std::optional<Error> failure = interviewer_->last_failure();
    if (failure && stats.sent == 0) {
      context.defer_error(*failure);
    } else if (stats.lost > 0) {
      context.warn(fmt::format("{} of {} questions to '{}' got no answer", stats.lost,
                               stats.lost + stats.sent, stats.target));
    }
  }

  void report(Stats& stats) const override { stats.deliveries.push_back(interviewer_->stats()); }

 private:
  using Texts = std::map<int, std::string>;

  struct Watched {
    /// When each track that was asked about was last seen.
    std::map<int, double> seen;
    double next_forgetting = 0;
    std::shared_ptr<const Texts> texts;
    std::vector<Description> arrived;
    std::optional<Sample> held;
  };

  void ask(std::vector<Description> subjects, const Sample& shown) {
    if (interviewer_->claim_room()) {
      stage_->queue().synchronize();
      interviewer_->ask(
          {std::move(subjects), std::string(compressor_->compress(required_image(shown)))});
    }
  }

  void ask_of_tracks(const Sample& sample, std::span<const Object> objects, Watched& stream) {
    for (const Object& object : objects) {
      if (object.track == 0) {
        throw Error("misconfig.graph", "objects are described by their tracks, and these have none",
                    "put a Track node before it");
      }
      if (const auto known = stream.seen.find(object.track); known != stream.seen.end()) {
        known->second = sample.time();
      } else if (classes_.has(sample, object.class_id) && !object.predicted &&
                 shows_a_pixel(sample, object.box)) {
        stream.seen[object.track] = sample.time();
        Sample part = sample;
        part.crop(object.box);
        ask({about(sample, object.track, object.class_id, sample.label(object))}, part);
      }
    }
    if (sample.time() >= stream.next_forgetting) {
      stream.next_forgetting = sample.time() + kForgetSeconds;
      forget_before(sample.time() - kForgetSeconds, stream);
    }
  }

  static void forget_before(double time, Watched& stream) {
    std::erase_if(stream.seen, [&](const auto& track) { return track.second < time; });
    if (stream.texts) {
      Texts kept = *stream.texts;
      std::erase_if(kept, [&](const auto& track) { return !stream.seen.contains(track.first); });
      stream.texts = std::make_shared<const Texts>(std::move(kept));
    }
  }

  /// Those of one frame share a question, since it would be the same.
  void ask_of_events(const Sample& sample) {
    std::vector<Description> subjects;
    for (const Event& event : sample.events()) {
      if (classes_.has(sample, event.class_id)) {
        subjects.emplace_back(about(sample, event.track, event.class_id, event.label)).event =
            event;
      }
    }
    if (!subjects.empty()) {
      ask(std::move(subjects), sample);
    }
  }

  /// Answers for streams that have ended go to `carrier`.
  void share_out_answers(Watched& carrier) {
    for (Description& answer : interviewer_->take_answers()) {
      const auto own = streams_.find(answer.stream);
      if (own != streams_.end() && !answer.event) {
        std::shared_ptr<const Texts>& texts = own->second.texts;
        Texts more = texts ? *texts : Texts();
        more[answer.track] = answer.text;
        texts = std::make_shared<const Texts>(std::move(more));
      }
      (own != streams_.end() ? own->second : carrier).arrived.push_back(std::move(answer));
    }
  }

  void release_held(Watched& stream) {
    if (!stream.held) {
      return;
    }
    Sample sample = std::move(*stream.held);
    stream.held.reset();
    share_out_answers(stream);
    if (!stream.arrived.empty()) {
      const std::span<const Description> earlier = sample.descriptions();
      stream.arrived.insert(stream.arrived.begin(), earlier.begin(), earlier.end());
      SampleInternals::descriptions(sample) =
          std::make_shared<const std::vector<Description>>(std::exchange(stream.arrived, {}));
    }
    if (stream.texts) {
      SampleInternals::track_texts(sample) = stream.texts;
    }
    stage_->emit(std::move(sample));
  }

  std::shared_ptr<ChatService> service_;
  DescribeOptions options_;
  ChosenClasses classes_{options_.classes};
  StageContext* stage_ = nullptr;
  std::unique_ptr<JpegCompressor> compressor_;
  /// Null for events.
  std::unique_ptr<HostLists> lists_;
  std::map<int, Watched> streams_;
  std::unique_ptr<Interviewer> interviewer_;
};

}  // namespace

std::unique_ptr<Node> Describe::make() const {
  return std::make_unique<DescribeNode>(*this);
}

}  // namespace zerohop::nodes
