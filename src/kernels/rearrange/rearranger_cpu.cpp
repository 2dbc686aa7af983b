#include "core/implementations.hpp"
#include "kernels/rearrange/rearranger.hpp"

namespace zerohop {
namespace {

class CpuRearranger final : public Rearranger {
 public:
  CpuRearranger(Queue& target, const Config& /*config*/) : Rearranger(target) {}

 private:
  void launch(const RearrangeJob& job) override {
    queue().submit([job] {
      for (std::int64_t index = 0; index < job.elements; ++index) {
        rearrange_element(job, index);
      }
    });
  }
};

const Provide<Rearranger, CpuRearranger> kProvided(DeviceKind::Cpu);

}  // namespace
}  // namespace zerohop
