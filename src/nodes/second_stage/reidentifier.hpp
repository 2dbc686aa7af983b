#pragma once

#include <map>
#include <memory_resource>
#include <span>
#include <vector>

#include "core/recycled_memory.hpp"
#include "zerohop/object.hpp"

namespace zerohop::nodes {

/// Gives one stream's tracks IDs of its own, so that an object which comes back after the tracker
/// has given it up gets the ID that it had. No later frame changes an earlier answer.
class Reidentifier {
 public:
  struct Sighting {
    /// Its track is changed.
    Object* object = nullptr;
    /// Empty unless it was made from this frame.
    std::span<const float> embedding;
  };

  Reidentifier(double memory_seconds, float least_similarity)
      : memory_seconds_(memory_seconds), least_similarity_(least_similarity) {}

  /// Takes all the tracked objects of the stream's next frame.
  void identify(std::span<const Sighting> sightings, double time);

 private:
  struct Identity {
    int id = 0;
    int class_id = 0;
    double first_seen = 0;
    /// When it was last detected, and when it was last in a frame's list at all.
    double last_seen = 0;
    double last_listed = 0;
    /// The sum of its embeddings, each of unit length.
    std::pmr::vector<float> looks{&recycled_memory()};
  };
  /// By the tracker's ID.
  using Identities = std::pmr::map<int, Identity>;

  void note(const Sighting& sighting, double time);
  Identities::iterator closest_lost(const Identity& newcomer, double time);

  double memory_seconds_;
  float least_similarity_;
  int last_id_ = 0;
  Identities identities_{&recycled_memory()};
};

}  // namespace zerohop::nodes
