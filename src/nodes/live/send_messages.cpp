#include <utility>

#include "core/options.hpp"
#include "outputs/messages/courier.hpp"
#include "runtime/controls.hpp"
#include "runtime/node_types.hpp"
#include "zerohop/json.hpp"
#include "zerohop/live_nodes.hpp"

namespace zerohop::nodes {
namespace {

/// Well within the ten seconds that Docker allows a container to stop in.
constexpr auto kTimeToFinish = std::chrono::seconds(5);

const Saveable<SendMessages> kSaveable([](Fields& fields, SendMessages& node) {
  fields.required("address", node.address);
  fields("results", node.results);
  fields("events", node.events);
  fields("buffer_bytes", node.buffer_bytes);
});

class SendMessagesNode final : public Node, public Reporting {
 public:
  explicit SendMessagesNode(const SendMessages& options)
      : options_(options), address_(Address::parse(options.address)) {
    check_message_address(address_);
    require_within<std::int64_t>("the buffer's bytes", options.buffer_bytes, 1024, 1LL << 36);
  }

  Contract contract() const override {
    return {.name = "send " + address_.scheme,
            .needs_objects = options_.results ? Need::IfPresent : Need::No};
  }

  void open(NodeContext& /*context*/) override {
    courier_ = std::make_unique<Courier>(address_, options_.buffer_bytes);
  }

  void process(std::span<Sample> batch, NodeContext& context) override {
    Outgoing& outgoing = courier_->outgoing();
    for (Sample& sample : batch) {
      const std::string& stream = sample.stream_info().name;
      if (options_.events) {
        for (const Event& event : sample.events()) {
          outgoing.post({Letter::Event, stream, to_json(sample, event)});
        }
        for (const Description& description : sample.descriptions()) {
          outgoing.post({Letter::Event, description.stream_name, to_json(description)});
        }
      }
      if (options_.results) {
        outgoing.post({Letter::Result, stream, to_json(sample)});
      }
      context.emit(std::move(sample));
    }
  }

  void close(NodeContext& context) override {
    courier_->finish(std::chrono::steady_clock::now() + kTimeToFinish);
    const DeliveryStats stats = courier_->outgoing().stats();
    const std::string refusal = courier_->outgoing().refusal();
    if (stats.lost > 0) {
      context.defer_error(
          Error("io.undelivered",
                fmt::format("{} of {} messages did not reach '{}', {} of them events{}", stats.lost,
                            stats.lost + stats.sent, stats.target, stats.lost_events,
                            refusal.empty() ? "" : " (" + refusal + ")"),
                "check the receiver, or send only events"));
    }
  }

  void report(Stats& stats) const override {
    stats.deliveries.push_back(courier_->outgoing().stats());
  }

 private:
  SendMessages options_;
  Address address_;
  std::unique_ptr<Courier> courier_;
};

}  // namespace

std::unique_ptr<Node> SendMessages::make() const {
  return std::make_unique<SendMessagesNode>(*this);
}

}  // namespace zerohop::nodes
