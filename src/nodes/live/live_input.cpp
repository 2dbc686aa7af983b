#include <algorithm>
#include <limits>
#include <utility>

#include <fmt/format.h>

#include "core/given_names.hpp"
#include "nodes/live/live_stream.hpp"
#include "nodes/video_input.hpp"
#include "outputs/stream_names.hpp"
#include "runtime/controls.hpp"
#include "runtime/plannable.hpp"

namespace zerohop::nodes {
namespace {

constexpr std::size_t kMostStreams = 1024;

/// Takes a frame from each stream that has one, in turn, and only when the run has room for it. So
/// frames wait with their streams, where newer ones can replace them.
class LiveInputNode final : public Node, public Plannable, public Reporting, public StreamControl {
 public:
  explicit LiveInputNode(const VideoInput& options)
      : options_(options), names_(names_for(options)) {}

  Contract contract() const override {
    return {.name = "decode",
            .role = Role::Source,
            .place = Place::Device,
            .gives_image = true,
            .reads = files_read_for(options_.sources)};
  }

  bool is_open_ended() const override { return options_.live.stays_open; }

  void open(NodeContext& context) override {
    stage_ = &StageContext::of(context);
    step_ = stage_->add_step("decode");
    lanes_ = stage_->lanes();
    const int count = static_cast<int>(names_.size());
    for (int index = 0; index < count; ++index) {
      entries_.push_back({make_thread(options_.sources[index], options_.live, names_[index])});
    }
    const std::vector<std::optional<Error>> failures = open_sources(
        count, options_.live.stays_open, [&](int index) { entries_[index].thread->open(); });
    for (int index = 0; index < count; ++index) {
      if (const std::optional<Error>& failure = failures[index]) {
        entries_[index].thread->fail(*failure);
      }
      entries_[index].thread->add_to_run();
      entries_[index].phase = Phase::Added;
    }
    has_errands_ = true;
    taken_.reserve(context.batch_size());
  }

  // Streams start here and not in `open`, or their first frames would wait for the network to load.
  void process(std::span<Sample> /*batch*/, NodeContext& context) override {
    run_errands();
    const int demand = stage_->await_demand();
    double seconds = 0;
    std::unique_lock lock(lobby_.mutex);
    if (demand > 0) {
      lobby_.news.wait_for(lock, kSourcePatience, [this] { return has_news(); });
    }
    // The turn goes on from call to call, so each stream gets as many as any other.
    for (std::size_t idle = 0; idle < entries_.size() && std::ssize(taken_) < demand;) {
      LiveStreamThread& thread = *entries_[turn_++ % entries_.size()].thread;
      idle = thread.has_frame() ? 0 : idle + 1;
      if (idle == 0) {
        taken_.push_back(thread.take(seconds));
      }
    }
    const double streams = static_cast<double>(std::max<std::size_t>(entries_.size(), 1));
    has_errands_ |= std::ranges::any_of(entries_, is_over);
    is_closed_ = !options_.live.stays_open && std::ranges::all_of(entries_, [](const Entry& entry) {
      return entry.phase == Phase::Ended;
    });
    const bool is_finished = is_closed_;
    lock.unlock();

    stage_->journal().add_work(step_, seconds / streams, static_cast<int>(taken_.size()));
    for (Sample& sample : taken_) {
      context.emit(std::move(sample));
    }
    taken_.clear();
    if (is_finished) {
      context.finish();
    }
  }

  void close(NodeContext& /*context*/) override {
    std::unique_lock lock(lobby_.mutex);
    is_closed_ = true;
    lock.unlock();
    // Nothing changes the list from here on. All are asked first, since each takes a moment.
    for (const Entry& entry : entries_) {
      entry.thread->stop();
    }
    for (const Entry& entry : entries_) {
      entry.thread->join();
    }
  }

  std::string add(const LiveStream& stream) override {
    check_source(stream.source);
    LiveOptions options = options_.live;
    options.transport = stream.transport.value_or(options.transport);
    options.loop = stream.loop.value_or(options.loop);
    const std::scoped_lock one_at_a_time(adding_);
    std::string name = name_for(stream);
    std::unique_ptr<LiveStreamThread> thread = make_thread(stream.source, options, name);
    thread->open();

    const std::scoped_lock lock(lobby_.mutex);
    if (is_closed_) {
      throw Error("misconfig.graph", "the run's input has been closed",
                  "set LiveOptions::stays_open, and add streams before closing it");
    }
    entries_.push_back({std::move(thread)});
    has_errands_ = true;
    lobby_.news.notify_all();
    return name;
  }

  void remove(std::string_view name) override {
    const std::scoped_lock lock(lobby_.mutex);
    const auto found = find(name);
    if (found == entries_.end()) {
      throw Error("misconfig.name", fmt::format("there is no stream named '{}'", name),
                  "see Stats::streams for those that there are");
    }
    found->is_removed = true;
    found->thread->stop();
    has_errands_ = true;
    lobby_.news.notify_all();
  }

  void report(Stats& stats) const override {
    const std::scoped_lock lock(lobby_.mutex);
    for (const Entry& entry : entries_) {
      if (!entry.is_removed) {
        stats.streams.push_back(entry.thread->stats());
      }
    }
  }

 private:
  enum class Phase { New, Added, Started, Ended };

  struct Entry {
    std::unique_ptr<LiveStreamThread> thread;
    Phase phase = Phase::New;
    bool is_removed = false;
  };

  static bool is_over(const Entry& entry) {
    return entry.phase == Phase::Started && entry.thread->has_ended();
  }

  bool has_news() const {
    return has_errands_ || std::ranges::any_of(entries_, [](const Entry& entry) {
             return entry.thread->has_frame() || is_over(entry);
           });
  }

  std::vector<Entry>::iterator find(std::string_view name) {
    return std::ranges::find_if(entries_, [&](const Entry& entry) {
      return !entry.is_removed && entry.thread->stats().name == name;
    });
  }

  std::string name_for(const LiveStream& stream) {
    const std::scoped_lock lock(lobby_.mutex);
    if (entries_.size() >= kMostStreams) {
      throw Error("misconfig.option", fmt::format("the run has {} streams already", kMostStreams),
                  "remove one, or start another run");
    }
    if (!stream.name.empty()) {
      require_fit_name("a stream", stream.name);
      if (find(stream.name) != entries_.end()) {
        throw Error("misconfig.name", fmt::format("a stream is named '{}' already", stream.name),
                    "choose another name, or remove that one");
      }
      return stream.name;
    }
    const std::string plain = default_name(stream.source);
    std::string name = plain;
    for (int number = 2; find(name) != entries_.end(); ++number) {
      name = fmt::format("{}-{}", plain, number);
    }
    return name;
  }

  /// The first of those that have the fewest streams.
  StageContext& idlest_lane() const {
    const std::scoped_lock lock(lobby_.mutex);
    return **std::ranges::min_element(lanes_, {}, [&](const StageContext* lane) {
      return std::ranges::count_if(entries_, [&](const Entry& entry) {
        return !entry.is_removed && entry.phase != Phase::Ended && &entry.thread->lane() == lane;
      });
    });
  }

  std::unique_ptr<LiveStreamThread> make_thread(const std::string& source,
                                                const LiveOptions& options,
                                                const std::string& name) {
    return std::make_unique<LiveStreamThread>(
        LiveSource{source, options, options_.decode, stage_->facts().replay_seconds}, name,
        options_.max_frames.value_or(std::numeric_limits<std::int64_t>::max()), lobby_,
        idlest_lane());
  }

  /// Starts, ends and frees streams. Other threads only append to the list, so places stay good.
  void run_errands() {
    std::unique_lock lock(lobby_.mutex);
    if (!std::exchange(has_errands_, false)) {
      return;
    }
    for (std::size_t index = 0; index < entries_.size();) {
      Entry& entry = entries_[index];
      LiveStreamThread& thread = *entry.thread;
      const Phase phase = entry.phase;
      const bool ends = is_over(entry);
      const int id = thread.stats().id;
      entry.phase = ends ? Phase::Ended : std::max(phase, Phase::Started);
      std::unique_ptr<LiveStreamThread> freed;
      if (entry.is_removed && entry.phase == Phase::Ended) {
        freed = std::move(entry.thread);
        entries_.erase(entries_.begin() + static_cast<std::ptrdiff_t>(index));
      } else {
        ++index;
      }
      lock.unlock();
      if (phase == Phase::New) {
        thread.add_to_run();
      }
      if (phase < Phase::Started) {
        thread.start();
      }
      if (freed) {
        stage_->journal().mark_removed(id);
        freed.reset();
      }
      if (ends) {
        stage_->end_stream(id);
      }
      lock.lock();
    }
  }

  VideoInput options_;
  std::vector<std::string> names_;
  StageContext* stage_ = nullptr;
  std::vector<StageContext*> lanes_;
  int step_ = 0;
  std::vector<Sample> taken_;
  std::mutex adding_;

  /// Its lock guards what follows.
  mutable Lobby lobby_;
  std::vector<Entry> entries_;
  std::size_t turn_ = 0;
  bool has_errands_ = false;
  bool is_closed_ = false;
};

}  // namespace

std::unique_ptr<Node> make_live_input(const VideoInput& options) {
  return std::make_unique<LiveInputNode>(options);
}

}  // namespace zerohop::nodes
