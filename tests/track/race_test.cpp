#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <numeric>
#include <random>
#include <thread>

#include "core/cpu_device.hpp"
#include "kernels/track/track_frame.hpp"
#include "scene.hpp"

namespace zerohop::testing {
namespace {

constexpr int kThreads = 3;

struct Turns {
  std::mutex mutex;
  std::condition_variable changed;
  int running = 0;
  std::vector<int> passed;
};

/// The least helpful schedule that a GPU could choose: each loop's items are shuffled and dealt
/// out, and each thread runs all the way to the next barrier before another takes a step.
class UnrulyTeam {
 public:
  UnrulyTeam(Turns& turns, int thread) : turns_(turns), thread_(thread) { await_turn(); }
  ~UnrulyTeam() { pass_turn(); }

  template <class Body>
  void for_each(int count, const Body& body) {
    std::vector<int> order(count);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, random_);
    for (int i = thread_; i < count; i += kThreads) {
      body(order[i]);
    }
    pass_turn();
    await_turn();
  }

  template <class Fold, class Term, class Finish>
  void fold_rows(int rows, int columns, Fold fold, const Term& term, const Finish& finish) {
    for_each(rows, [&](int row) {
      decltype(term(0, 0)) result = 0;
      for (int i = 0; i < columns; ++i) {
        result = fold(result, term(row, columns - 1 - (row + i) % columns));
      }
      finish(row, result);
    });
  }

  template <class Test>
  int select(int count, int* chosen, const Test& test) {
    std::vector<int>& passed = turns_.passed;
    passed.resize(count);
    for_each(count, [&](int i) { passed[i] = test(i); });
    const int total = std::reduce(passed.begin(), passed.end());
    for_each(count, [&](int i) {
      if (passed[i] != 0) {
        chosen[std::reduce(passed.begin(), passed.begin() + i)] = i;
      }
    });
    return total;
  }

  static void raise(Rank& best, Rank offer) { best = std::max(best, offer); }

 private:
  void await_turn() {
    std::unique_lock lock(turns_.mutex);
    turns_.changed.wait(lock, [this] { return turns_.running == thread_; });
  }

  void pass_turn() {
    const std::scoped_lock lock(turns_.mutex);
    turns_.running = (thread_ + 1) % kThreads;
    turns_.changed.notify_all();
  }

  Turns& turns_;
  int thread_;
  /// Seeded alike in every thread, so that they all deal the same hands.
  std::mt19937 random_{7};
};

std::vector<Bytes> track_unruly(const Scene& scene, const TrackOptions& options) {
  const Tracker::Config config{options, most_detections(scene)};
  const Buffer memory = Buffer::allocate(track::StreamMemory(nullptr, config).bytes);
  std::vector<Buffer> inputs;
  std::vector<Buffer> outputs;
  std::vector<track::FrameJob> jobs;
  for (const Shot& shot : scene) {
    inputs.push_back(pack(shot, config.max_detections));
    outputs.push_back(Buffer::allocate(ObjectList::bytes_for(options.max_tracks)));
    const TrackJob job{0, shot.time, shot.size, ObjectList::in(inputs.back()),
                       ObjectList::in(outputs.back())};
    jobs.push_back({job, memory.data(), jobs.empty()});
  }

  Turns turns;
  std::array<std::thread, kThreads> threads;
  for (int thread = 0; thread < kThreads; ++thread) {
    threads[thread] = std::thread([&, thread] {
      UnrulyTeam team(turns, thread);
      for (const track::FrameJob& job : jobs) {
        track::track_frame(team, job, config);
      }
    });
  }
  std::ranges::for_each(threads, &std::thread::join);

  std::vector<Bytes> bytes(outputs.size());
  std::ranges::transform(outputs, bytes.begin(), used_bytes);
  return bytes;
}

TEST(TrackerRaces, NoScheduleOfThreadsChangesAByte) {
  const auto cpu = open_cpu();
  const Scene scene = crowd(4, 150, 60);
  for (const TrackOptions& options :
       {TrackOptions{}, TrackOptions{.max_tracks = 90, .max_stray_speed = 2}}) {
    const Outcome expected = track_on(*cpu->make_queue(Priority::Normal), scene, options);
    EXPECT_TRUE(track_unruly(scene, options) == expected.bytes);
  }
}

}  // namespace
}  // namespace zerohop::testing
