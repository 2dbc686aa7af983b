#include <algorithm>
#include <cstring>

#include "core/cpu_device.hpp"
#include "core/implementations.hpp"
#include "core/worker_pool.hpp"
#include "kernels/flow/follow.hpp"
#include "kernels/flow/rows.hpp"

namespace zerohop::flow {
namespace {

constexpr int kMostWorkers = 8;

/// Calls `fill_row(y)` for each row of the plane, and mirrors the margin.
template <class FillRow>
void fill(const Plane& plane, const FillRow& fill_row) {
  const auto [width, height] = plane.size;
  std::array<int, kMargin> left{};
  std::array<int, kMargin> right{};
  for (int step = 0; step < kMargin; ++step) {
    left[step] = mirrored(-1 - step, width);
    right[step] = mirrored(width + step, width);
  }
  for (int y = 0; y < height; ++y) {
    fill_row(y);
    std::uint8_t* const row = plane.at(0, y);
    for (int step = 0; step < kMargin; ++step) {
      row[-1 - step] = row[left[step]];
      row[width + step] = row[right[step]];
    }
  }
  for (int step = 0; step < kMargin; ++step) {
    for (const int y : {-1 - step, height + step}) {
      std::memcpy(plane.at(-kMargin, y), plane.at(-kMargin, mirrored(y, height)),
                  width + 2 * kMargin);
    }
  }
}

// The job is a copy, so the compiler sees that no store changes it.
void run(const MakeGrey job, WorkerPool& /*workers*/) {
  const Channel& luma = job.from.channels[0];
  const bool is_plain = job.from.color.model != ColorModel::Rgb && luma.x_stride == 1;
  fill(job.to, [&](int y) {
    std::uint8_t* const row = job.to.at(0, y);
    if (is_plain) {
      std::memcpy(row, &luma.at(0, y), job.to.size.width);
      return;
    }
    for (int x = 0; x < job.to.size.width; ++x) {
      row[x] = job.level_at(x, y);
    }
  });
}

void run(const Halve& job, WorkerPool& /*workers*/) {
  fill(job.to, [&](int y) { rows::halve(job, y); });
}

void run(const RankCorners& job, WorkerPool& workers) {
  workers.for_each(job.is_idle() ? 0 : job.cells.rows,
                   [&](int row, int /*worker*/) { rows::rank_corners(job, row); });
}

struct VectorWindow {
  int side = 0;
  Patch patch{};

  Sums learn(const Tap& tap) { return rows::learn(tap, side, patch); }
  Sums compare(const Tap& tap) const { return rows::compare(tap, side, patch); }
};

void run(const FollowPoints& job, WorkerPool& workers) {
  constexpr int kPointsAtATime = 32;
  const int count = static_cast<int>(job.grid.cells());
  workers.for_each(divide_up(count, kPointsAtATime), [&](int part, int /*worker*/) {
    VectorWindow window{job.side};
    const int end = std::min((part + 1) * kPointsAtATime, count);
    for (int row = part * kPointsAtATime; row < end; ++row) {
      const Feature feature = job.feature_in(row);
      job.store(row, feature, job.follow(window, feature));
    }
  });
}

template <class Job>
class TunedMapper final : public Mapper<Job> {
 public:
  TunedMapper(Queue& queue, const typename Mapper<Job>::Config& /*config*/)
      : queue_(queue), workers_(kIsShared ? std::min(available_cores(), kMostWorkers) : 1) {}

  void enqueue(std::span<const Job> jobs) override {
    for (const Job& job : jobs) {
      queue_.submit([this, job] { run(job, workers_); });
    }
  }

 private:
  /// The others take less time than waking a thread does.
  static constexpr bool kIsShared =
      std::is_same_v<Job, RankCorners> || std::is_same_v<Job, FollowPoints>;

  Queue& queue_;
  WorkerPool workers_;
};

const ProvideForEach<Mapper, TunedMapper, MakeGrey, Halve, RankCorners, FollowPoints> kProvided(
    DeviceKind::Cpu);

}  // namespace
}  // namespace zerohop::flow
