#include <map>
#include <mutex>
#include <set>
#include <utility>

#include <fmt/ranges.h>

#include "analytics/region_checks.hpp"
#include "analytics/stream_counter.hpp"
#include "core/options.hpp"
#include "runtime/controls.hpp"
#include "runtime/node_types.hpp"
#include "runtime/stage_context.hpp"
#include "zerohop/live_nodes.hpp"

namespace zerohop::nodes {
namespace {

const Saveable<Count> kSaveable([](Fields& fields, Count& count) {
  fields("lines", count.regions.lines);
  fields("zones", count.regions.zones);
  fields("debounce_seconds", count.debounce_seconds);
  fields("lost_seconds", count.lost_seconds);
});

class CountNode final : public Node, public Reporting, public RegionControl {
 public:
  explicit CountNode(const Count& options)
      : timing_{options.debounce_seconds, options.lost_seconds},
        regions_(std::make_shared<Regions>(options.regions)) {
    require_within("the seconds to debounce for", options.debounce_seconds, 0.0, 3600.0);
    require_within("the seconds until an object is lost", options.lost_seconds, 0.0, 3600.0);
    analytics::validate_shapes(options.regions);
  }

  Contract contract() const override {
    return {.name = "count regions", .needs_objects = Need::Yes};
  }

  void open(NodeContext& context) override {
    const StageContext& stage = StageContext::of(context);
    journal_ = &stage.journal();
    if (stage.facts().is_open_ended) {
      return;
    }
    std::set<std::string> names{""};
    for (const auto& stream : stage.streams()) {
      names.insert(stream->name);
    }
    const auto check = [&](const auto& region) {
      if (!names.contains(region.stream)) {
        throw Error("misconfig.name",
                    fmt::format("the region '{}' is for the stream '{}', and there is none",
                                region.name, region.stream),
                    fmt::format("name one of {}", fmt::join(++names.begin(), names.end(), ", ")));
      }
    };
    std::ranges::for_each(regions_->lines, check);
    std::ranges::for_each(regions_->zones, check);
  }

  void process(std::span<Sample> batch, NodeContext& context) override {
    const std::scoped_lock lock(mutex_);
    for (Sample& sample : batch) {
      labels_ = sample.labels();
      streams_.try_emplace(sample.stream(), timing_).first->second.count(sample, regions_);
      if (!sample.counts().empty() && !sample.objects().empty() && sample.objects()[0].track == 0) {
        context.warn("lines and zones count only tracked objects; put a Track node before Count");
      }
      context.emit(std::move(sample));
    }
  }

  void stream_started(const Sample& /*first*/, NodeContext& /*context*/) override {
    const std::scoped_lock lock(mutex_);
    std::erase_if(streams_, [&](const auto& entry) { return journal_->is_removed(entry.first); });
  }

  void report(Stats& stats) const override {
    const std::scoped_lock lock(mutex_);
    for (const auto& [id, counter] : streams_) {
      if (!journal_->is_removed(id)) {
        counter.report(stats.counts);
      }
    }
  }

  void set(const Regions& regions) override {
    const std::scoped_lock lock(mutex_);
    labels_ ? validate(regions, *labels_) : analytics::validate_shapes(regions);
    regions_ = std::make_shared<Regions>(regions);
  }

 private:
  analytics::Timing timing_;
  const Journal* journal_ = nullptr;
  mutable std::mutex mutex_;
  std::shared_ptr<const Regions> regions_;
  /// Of the latest sample.
  std::shared_ptr<const Labels> labels_;
  /// By ID. Those that have ended stay for the report, unless they were removed.
  std::map<int, analytics::StreamCounter> streams_;
};

}  // namespace

std::unique_ptr<Node> Count::make() const {
  return std::make_unique<CountNode>(*this);
}

}  // namespace zerohop::nodes
