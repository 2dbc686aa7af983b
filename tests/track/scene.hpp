#pragma once

#include <cstdint>
#include <vector>

#include "kernels/track/tracker.hpp"
#include "support/devices.hpp"

namespace zerohop::testing {

using Objects = std::vector<Object>;
using Bytes = std::vector<std::byte>;

constexpr Size kFrameSize{1280, 720};
constexpr double kFrameSeconds = 0.04;

/// A detection of 50 by 100 pixels.
inline Object at(float x, float y = 300, float score = 0.9F, int class_id = 0) {
  return {{x, y, x + 50, y + 100}, score, class_id};
}

/// A detection as the tracker should report it.
inline Object with_id(int track, Object object) {
  object.track = track;
  return object;
}

inline std::vector<int> ids_of(const Objects& objects) {
  std::vector<int> ids;
  for (const Object& object : objects) {
    ids.push_back(object.track);
  }
  return ids;
}

/// What a detector made of one frame.
struct Shot {
  Objects detections;
  double time = 0;
  int stream = 0;
  Size size = kFrameSize;
  float confidence = 0.25F;
};

using Scene = std::vector<Shot>;

/// A stream at 25 frames a second, whose detections are `detect(frame)`.
template <class Detect>
Scene film(int frames, const Detect& detect) {
  Scene scene;
  for (int frame = 0; frame < frames; ++frame) {
    scene.push_back({.detections = detect(frame), .time = frame * kFrameSeconds});
  }
  return scene;
}

/// Objects of a few classes that come, cross and go under a shaking camera, seen by a detector
/// that misses some, invents some and reports some twice.
Scene crowd(unsigned seed, int objects, int frames);

/// The shot's detections as an ObjectList in host memory.
Buffer pack(const Shot& shot, int capacity);

int most_detections(const Scene& scene);

/// The header and the objects of an ObjectList in host memory.
Bytes used_bytes(const Buffer& list);

struct Outcome {
  /// One for each shot.
  std::vector<Objects> frames;
  std::vector<Bytes> bytes;
  std::int64_t refused = 0;
};

/// Tracks the whole scene on the queue's device, `batch` shots to a call.
Outcome track_on(Queue& queue, const Scene& scene, const TrackOptions& options = {}, int batch = 8);

}  // namespace zerohop::testing

namespace zerohop {

void PrintTo(const Object& object, std::ostream* out);

}  // namespace zerohop
