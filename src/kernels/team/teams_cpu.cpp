#include "kernels/team/jobs.hpp"

namespace zerohop {
namespace {

template <class Job>
class CpuTeams final : public Teams<Job> {
 public:
  CpuTeams(Queue& queue, const typename Teams<Job>::Config& /*config*/) : queue_(queue) {}

  void enqueue(std::span<const Job> jobs) override {
    for (const Job& job : jobs) {
      queue_.submit([job] {
        SoloTeam team;
        job.run(team, Share());
      });
    }
  }

 private:
  Queue& queue_;
};

const ProvideAllTeams<CpuTeams> kProvided(DeviceKind::Cpu);

}  // namespace
}  // namespace zerohop
