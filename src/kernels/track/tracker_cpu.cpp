#include "core/implementations.hpp"
#include "kernels/track/stream_table.hpp"
#include "kernels/track/track_frame.hpp"

namespace zerohop::track {
namespace {

class CpuTracker final : public Tracker {
 public:
  CpuTracker(Queue& queue, const Config& config)
      : queue_(queue), config_(config), streams_(queue, config) {}

  void start_stream(int stream) override { streams_.start(stream); }
  std::int64_t end_stream(int stream) override { return streams_.end(stream); }

  void enqueue(std::span<const TrackJob> jobs) override {
    for (const TrackJob& job : jobs) {
      queue_.submit([work = streams_.prepare(job), config = config_,
                     kept_alive = streams_.memory_of(job.stream)] {
        SoloTeam team;
        track_frame(team, work, config);
      });
    }
  }

 private:
  Queue& queue_;
  Config config_;
  StreamTable streams_;
};

const Provide<Tracker, CpuTracker> kProvided(DeviceKind::Cpu);

}  // namespace
}  // namespace zerohop::track
