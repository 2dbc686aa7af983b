#include "core/implementations.hpp"
#include "kernels/map/blur_job.hpp"
#include "kernels/map/deep_jobs.hpp"
#include "kernels/map/image_jobs.hpp"
#include "kernels/map/tensor_jobs.hpp"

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

template <class Job>
using ProvideMapper = Provide<Mapper<Job>, CpuMapper<Job>>;

const ProvideMapper<RenderJob> kRender(DeviceKind::Cpu);
const ProvideMapper<NormalizeJob> kNormalize(DeviceKind::Cpu);
const ProvideMapper<BlurJob> kBlur(DeviceKind::Cpu);
const ProvideMapper<NarrowJob> kNarrow(DeviceKind::Cpu);
const ProvideMapper<ToneMapJob> kToneMap(DeviceKind::Cpu);
const ProvideMapper<CastJob> kCast(DeviceKind::Cpu);
const ProvideMapper<QuantizeJob> kQuantize(DeviceKind::Cpu);
const ProvideMapper<ArgMaxJob> kArgMax(DeviceKind::Cpu);

}  // namespace
}  // namespace zerohop
