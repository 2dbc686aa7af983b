#include <map>
#include <mutex>
#include <utility>

#include "media/live/packet_adopter.hpp"
#include "media/live/publisher.hpp"
#include "nodes/required.hpp"
#include "nodes/stream_paths.hpp"
#include "runtime/controls.hpp"
#include "runtime/node_types.hpp"
#include "runtime/plannable.hpp"
#include "zerohop/live_nodes.hpp"

namespace zerohop::nodes {
namespace {

/// A publisher starts from the latest keyframe, which a log always has.
constexpr double kSecondsKept = 0;
constexpr auto kTimeToFinish = std::chrono::seconds(2);

const Saveable<PublishVideo> kSaveable([](Fields& fields, PublishVideo& node) {
  fields.required("address", node.address);
  fields("passthrough", node.passthrough);
  fields("sdp", node.sdp);
});

class PublishVideoNode final : public Node, public Plannable, public Reporting {
 public:
  explicit PublishVideoNode(const PublishVideo& options)
      : address_(Address::parse(options.address)),
        passthrough_(options.passthrough),
        descriptions_(StreamPaths::files(options.sdp)) {
    if (!is_rtp() && address_.scheme != "rtsp" && address_.scheme != "rtsps") {
      throw address_.error("is no place for video", "use rtsp://, rtsps:// or rtp://");
    }
    if (is_rtp() && !address_.port()) {
      throw address_.error("has no port", "write it as rtp://host:port");
    }
  }

  // It reads no data but packets, and on the device it need not wait for any.
  Contract contract() const override {
    Contract contract{.name = "publish " + address_.scheme,
                      .place = Place::Device,
                      .needs_packet = passthrough_ ? Need::No : Need::Yes};
    if (is_rtp()) {
      contract.writes = {descriptions_.single()};
    }
    return contract;
  }

  bool sees_all_streams() const override { return true; }

  std::optional<double> replay_seconds() const override {
    return passthrough_ ? std::optional(kSecondsKept) : std::nullopt;
  }

  void stream_started(const Sample& first, NodeContext& context) override {
    StageContext& stage = StageContext::of(context);
    const Stream& stream = first.stream_info();
    if (passthrough_ && !stream.packets) {
      stage.warn(fmt::format("'{}' is not published: it is no video that can be passed through",
                             stream.source));
      return;
    }
    if (is_rtp()) {
      descriptions_.update(stage);
      stage.journal().add_output(descriptions_[stream.id]);
    }
    Published entry{.log =
                        passthrough_ ? stream.packets : std::make_shared<PacketLog>(kSecondsKept)};
    entry.publisher = std::make_unique<Publisher>(
        address_for(stream, stage), is_rtp() ? descriptions_[stream.id] : "", entry.log);
    const std::scoped_lock lock(mutex_);
    journal_ = &stage.journal();
    std::erase_if(streams_, [&](const auto& one) { return journal_->is_removed(one.first); });
    streams_[stream.id] = std::move(entry);
  }

  void process(std::span<Sample> batch, NodeContext& context) override {
    for (Sample& sample : batch) {
      if (const auto entry = streams_.find(sample.stream());
          !passthrough_ && entry != streams_.end()) {
        required_packet(sample);
        entry->second.log->add(entry->second.adopter.adopt(sample));
      }
      context.emit(std::move(sample));
    }
  }

  void stream_ended(int stream, NodeContext& /*context*/) override {
    if (const auto entry = streams_.find(stream); entry != streams_.end()) {
      entry->second.log->close();
      if (journal_->is_removed(stream)) {
        entry->second.publisher->finish({});
      }
    }
  }

  void close(NodeContext& context) override {
    const auto deadline = std::chrono::steady_clock::now() + kTimeToFinish;
    for (const auto& [id, entry] : streams_) {
      entry.log->close();
    }
    for (const auto& [id, entry] : streams_) {
      entry.publisher->finish(deadline);
      const DeliveryStats stats = entry.publisher->stats();
      if (stats.sent == 0 && !journal_->is_removed(id)) {
        context.defer_error(Error("io.undelivered",
                                  fmt::format("no frame reached '{}'", stats.target),
                                  "check the address, and that the server runs"));
      }
    }
  }

  void report(Stats& stats) const override {
    const std::scoped_lock lock(mutex_);
    for (const auto& [id, entry] : streams_) {
      if (!journal_->is_removed(id)) {
        stats.deliveries.push_back(entry.publisher->stats());
      }
    }
  }

 private:
  struct Published {
    std::shared_ptr<PacketLog> log;
    PacketAdopter adopter;
    std::unique_ptr<Publisher> publisher;
  };

  bool is_rtp() const { return address_.scheme == "rtp"; }

  Address address_for(const Stream& stream, const StageContext& stage) const {
    Address own = address_;
    if (is_rtp()) {
      const auto streams = stage.streams();
      const auto place = std::ranges::find(streams, stream.id, &Stream::id) - streams.begin();
      // RTP leaves the odd ports to RTCP.
      own.authority = fmt::format("{}:{}", own.authority.substr(0, own.authority.rfind(':')),
                                  own.port().value_or(0) + 2 * place);
    } else if (own.path.empty() || own.path.ends_with('/') || stage.has_several_streams()) {
      own.path += (own.path.ends_with('/') ? "" : "/") + path_part_for(stream.name);
    }
    return own;
  }

  Address address_;
  bool passthrough_;
  StreamPaths descriptions_;
  const Journal* journal_ = nullptr;
  /// Guards changes to the list against `report`.
  mutable std::mutex mutex_;
  std::map<int, Published> streams_;
};

}  // namespace

std::unique_ptr<Node> PublishVideo::make() const {
  return std::make_unique<PublishVideoNode>(*this);
}

}  // namespace zerohop::nodes
