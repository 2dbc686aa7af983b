#include "scene.hpp"

#include <algorithm>
#include <random>
#include <set>

#include <fmt/format.h>

#include "core/implementations.hpp"

namespace zerohop::testing {

Scene crowd(unsigned seed, int objects, int frames) {
  std::mt19937 random(seed);
  const auto between = [&](float low, float high) {
    return std::uniform_real_distribution<float>(low, high)(random);
  };
  struct Walker {
    float x, y, width, height, dx, dy;
    int class_id;
  };
  const auto new_walker = [&] {
    return Walker{between(0, 1280),
                  between(0, 720),
                  between(15, 50),
                  between(30, 90),
                  between(-5, 5),
                  between(-2, 2),
                  static_cast<int>(random() % 3)};
  };
  std::vector<Walker> walkers(objects);
  std::ranges::generate(walkers, new_walker);

  return film(frames, [&](int) {
    const float shake = between(-8, 8);
    Objects seen;
    for (Walker& walker : walkers) {
      if (random() % 50 == 0) {
        walker = new_walker();
      }
      walker.x += walker.dx + shake;
      walker.y += walker.dy;
      const float x = std::round(walker.x + between(-2, 2));
      const float y = std::round(walker.y + between(-2, 2));
      const Box box{std::max(x, 0.0F), std::max(y, 0.0F), std::min(x + walker.width, 1280.0F),
                    std::min(y + walker.height, 720.0F)};
      // Coarse scores, and boxes that come twice, make ties.
      const float score = std::round(between(0, 10)) / 10;
      seen.push_back({box, score, walker.class_id});
      if (random() % 20 == 0) {
        seen.push_back({box, score, static_cast<int>(random() % 3)});
      }
    }
    std::ranges::shuffle(seen, random);
    return seen;
  });
}

Buffer pack(const Shot& shot, int capacity) {
  Buffer buffer = Buffer::allocate(ObjectList::bytes_for(capacity));
  const ObjectList list = ObjectList::in(buffer);
  *list.header = {static_cast<int>(shot.detections.size()), shot.confidence};
  std::ranges::copy(shot.detections, list.items);
  return buffer;
}

int most_detections(const Scene& scene) {
  std::size_t most = 0;
  for (const Shot& shot : scene) {
    most = std::max(most, shot.detections.size());
  }
  return static_cast<int>(most);
}

Bytes used_bytes(const Buffer& list) {
  return {list.data(), list.data() + ObjectList::bytes_for(ObjectList::in(list).header->count)};
}

Outcome track_on(Queue& queue, const Scene& scene, const TrackOptions& options, int batch) {
  const int capacity = most_detections(scene);
  const auto tracker = make_on<Tracker>(queue, {options, capacity});
  std::set<int> streams;
  std::vector<Buffer> inputs;
  std::vector<Buffer> outputs;
  std::vector<TrackJob> jobs;
  // Results start as junk that differs from call to call, so a byte left unwritten shows.
  static int junk_byte = 0;
  const Buffer junk = Buffer::allocate(ObjectList::bytes_for(options.max_tracks));
  std::memset(junk.data(), ++junk_byte, junk.size());

  for (const Shot& shot : scene) {
    if (streams.insert(shot.stream).second) {
      tracker->start_stream(shot.stream);
    }
    const Buffer packed = inputs.emplace_back(pack(shot, capacity));
    inputs.push_back(queue.device().allocate(packed.size(), Purpose::Device));
    outputs.push_back(queue.device().allocate(junk.size(), Purpose::Boundary));
    queue.copy(packed, inputs.back());
    queue.copy(junk, outputs.back());
    jobs.push_back({shot.stream, shot.time, shot.size, ObjectList::in(inputs.back()),
                    ObjectList::in(outputs.back())});
  }
  for (std::span<const TrackJob> left = jobs; !left.empty();) {
    const std::size_t count = std::min<std::size_t>(batch, left.size());
    tracker->enqueue(left.first(count));
    left = left.subspan(count);
  }

  Outcome outcome;
  for (const int stream : streams) {
    outcome.refused += tracker->end_stream(stream);
  }
  const Buffer host = Buffer::allocate(junk.size());
  for (const Buffer& output : outputs) {
    queue.copy(output, host);
    queue.synchronize();
    const ObjectList list = ObjectList::in(host);
    EXPECT_EQ(list.header->confidence, 0);
    outcome.frames.emplace_back(list.objects().begin(), list.objects().end());
    outcome.bytes.push_back(used_bytes(host));
  }
  return outcome;
}

}  // namespace zerohop::testing

namespace zerohop {

void PrintTo(const Object& object, std::ostream* out) {
  *out << fmt::format("#{} class {} score {} at ({}, {}, {}, {}){}", object.track, object.class_id,
                      object.score, object.box.x1, object.box.y1, object.box.x2, object.box.y2,
                      object.predicted ? " predicted" : "");
}

}  // namespace zerohop
