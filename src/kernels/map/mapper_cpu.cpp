#include "kernels/map/jobs.hpp"

namespace zerohop {
namespace {

// The job is a copy and its formula is inlined, so the compiler sees that no store changes it.
template <class Job>
[[gnu::flatten]] void run_cells(const Job job) {
  for (std::int64_t row = 0; row < job.grid.rows; ++row) {
    for (std::int64_t column = 0; column < job.grid.columns; ++column) {
      job.run(row, column);
    }
  }
}

template <class Job>
class CpuMapper final : public Mapper<Job> {
 public:
  CpuMapper(Queue& queue, const typename Mapper<Job>::Config& /*config*/) : queue_(queue) {}

  void enqueue(std::span<const Job> jobs) override {
    for (const Job& job : jobs) {
      queue_.submit([job] { run_cells(job); });
    }
  }

 private:
  Queue& queue_;
};

const ProvideAllMappers<CpuMapper> kProvided(DeviceKind::Cpu);
// A GPU has tuned forms of these.
const ProvideForEach<Mapper, CpuMapper, ClearJob, lidar::PoolCells> kPlain(DeviceKind::Cpu);

}  // namespace
}  // namespace zerohop
