#include <ranges>

#include "core/implementations.hpp"
#include "kernels/draw/marks.hpp"

namespace zerohop {
namespace {

template <class Mark>
void paint_all(const PaintJob& job) {
  for (const Object& object : std::views::reverse(job.objects.objects())) {
    const Mark mark = Mark::of(object, job);
    const Rect hole = mark.hole();
    for (int y = mark.area.top; y < mark.area.bottom; y += 2) {
      for (int x = mark.area.left; x < mark.area.right; x += 2) {
        if (hole.contains(x, y)) {
          x = hole.right;
        }
        if (mark.covers(x, y)) {
          mark.paint(job, x, y);
        }
      }
    }
  }
}

class CpuPainter final : public Painter {
 public:
  CpuPainter(Queue& queue, const Config& /*config*/) : queue_(queue) {}

  void enqueue(std::span<const PaintJob> jobs) override {
    for (const PaintJob& job : jobs) {
      queue_.submit([job] {
        paint_all<Outline>(job);
        paint_all<Label>(job);
      });
    }
  }

 private:
  Queue& queue_;
};

const Provide<Painter, CpuPainter> kProvided(DeviceKind::Cpu);

}  // namespace
}  // namespace zerohop
