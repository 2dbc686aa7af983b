#include "core/implementations.hpp"
#include "kernels/draw/figures.hpp"
#include "kernels/draw/marks.hpp"

namespace zerohop {
namespace {

struct WholeCanvas {
  Rect area;

  template <class Paint>
  void for_each_block(const Rect& part, const Paint& paint) const {
    for (int y = part.top; y < part.bottom; y += 2) {
      for (int x = part.left; x < part.right; x += 2) {
        paint(x, y);
      }
    }
  }
};

template <class Mark>
void paint_all(const PaintJob& job) {
  for (int index = Mark::count(job) - 1; index >= 0; --index) {
    const Mark mark = Mark::of(index, job);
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
        const WholeCanvas brush{bounds_of(job.canvas)};
        Figures<WholeCanvas>(job, brush).paint_all();
        paint_all<Outline>(job);
        paint_all<Label>(job);
      });
    }
  }

  void enqueue_overlays(std::span<const PaintJob> jobs) override {
    for (const PaintJob& job : jobs) {
      queue_.submit([job] {
        const WholeCanvas brush{bounds_of(job.canvas)};
        Figures<WholeCanvas>(job, brush).paint_overlay();
        paint_all<Caption>(job);
      });
    }
  }

 private:
  Queue& queue_;
};

const Provide<Painter, CpuPainter> kProvided(DeviceKind::Cpu);

}  // namespace
}  // namespace zerohop
