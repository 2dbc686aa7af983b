#include "nodes/second_stage/reidentifier.hpp"

#include <algorithm>
#include <cmath>

#include "accuracy/similarity.hpp"

namespace zerohop::nodes {
namespace {

/// An object that comes out from behind another shows little of itself at first, so a track may
/// still be recognised while it is this young.
constexpr double kYouthSeconds = 3;

void add_unit(std::span<const float> embedding, std::span<float> sum) {
  const double length = std::sqrt(accuracy::dot(embedding, embedding));
  for (std::size_t index = 0; length > 0 && std::isfinite(length) && index < sum.size(); ++index) {
    sum[index] += static_cast<float>(embedding[index] / length);
  }
}

}  // namespace

void Reidentifier::identify(std::span<const Sighting> sightings, double time) {
  for (const Sighting& sighting : sightings) {
    note(sighting, time);
  }
  std::erase_if(identities_, [&](const auto& entry) {
    return std::abs(time - entry.second.last_listed) > memory_seconds_;
  });
  for (const Sighting& sighting : sightings) {
    Identity& own = identities_.at(sighting.object->track);
    if (!sighting.embedding.empty() && time - own.first_seen <= kYouthSeconds) {
      if (const auto lost = closest_lost(own, time); lost != identities_.end()) {
        const Identity& earlier = lost->second;
        std::ranges::transform(own.looks, earlier.looks, own.looks.begin(), std::plus<>());
        own.id = earlier.id;
        own.first_seen = earlier.first_seen;
        identities_.erase(lost);
      }
    }
    own.id = own.id == 0 ? ++last_id_ : own.id;
    sighting.object->track = own.id;
  }
}

void Reidentifier::note(const Sighting& sighting, double time) {
  const Object& object = *sighting.object;
  const auto [place, is_new] = identities_.try_emplace(object.track);
  Identity& identity = place->second;
  identity.class_id = object.class_id;
  identity.first_seen = is_new ? time : identity.first_seen;
  identity.last_seen = is_new || !object.predicted ? time : identity.last_seen;
  identity.last_listed = time;
  if (!sighting.embedding.empty()) {
    identity.looks.resize(sighting.embedding.size());
    add_unit(sighting.embedding, identity.looks);
  }
}

// Two that were ever seen at one time are two objects, however alike.
Reidentifier::Identities::iterator Reidentifier::closest_lost(const Identity& newcomer,
                                                              double time) {
  auto closest = identities_.end();
  double best = least_similarity_;
  for (auto entry = identities_.begin(); entry != identities_.end(); ++entry) {
    const Identity& other = entry->second;
    if (other.last_listed != time && other.last_seen < newcomer.first_seen &&
        other.class_id == newcomer.class_id) {
      if (const double similarity = accuracy::cosine(other.looks, newcomer.looks);
          similarity >= best && !other.looks.empty()) {
        best = similarity;
        closest = entry;
      }
    }
  }
  return closest;
}

}  // namespace zerohop::nodes
