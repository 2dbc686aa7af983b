#pragma once

#include <cstring>

#include "kernels/heads/reader.hpp"
#include "kernels/team/teams.hpp"

namespace zerohop {

/// Gives a frame no objects, and its best classes or its embedding.
struct ReadVector {
  static constexpr int kTeams = 1;

  /// What one loop leaves for the next.
  struct Scratch {
    float largest;
    float sum;
    /// The first is above all classes.
    Rank best[kBestClasses + 1];
  };

  VectorHead head;
  ResultJob result;
  const int* class_ids = nullptr;
  Scratch* scratch = nullptr;
  int item = 0;

  static constexpr std::size_t bytes_for(const VectorHead& head) {
    return head.rule == VectorRule::Embedding ? Detail::bytes_for<float>(head.length)
                                              : Detail::bytes_for<StoredClass>(kBestClasses);
  }

  template <class Team>
  ZEROHOP_SHARED void run(Team& team, Share /*share*/) const {
    constexpr int kPlace = sizeof(DetailListHeader);
    Detail& detail = *result.details.at(kPlace);
    if (head.rule == VectorRule::Embedding) {
      team.for_each(head.length, [&](int index) { detail.values<float>()[index] = value(index); });
    } else {
      rank_classes(team);
    }
    team.for_each(1, [&](int) {
      const auto bytes = static_cast<int>(bytes_for(head));
      detail = head.rule == VectorRule::Embedding
                   ? Detail{Detail::Kind::Embedding, head.length, bytes}
                   : Detail{Detail::Kind::Classes, write_classes(detail), bytes};
      result.details.header() = {kPlace + bytes, kPlace};
      *result.objects.header = {};
    });
  }

 private:
  ZEROHOP_SHARED float value(int index) const { return head.values.at(item, 0, index); }

  /// By value, whatever its sign, and then by lower index. What is not finite has none.
  ZEROHOP_SHARED Rank rank_at(int index) const {
    constexpr std::uint32_t kSign = 1U << 31;
    const float number = value(index);
    std::uint32_t bits = 0;
    std::memcpy(&bits, &number, sizeof(bits));
    const Rank order = (bits & kSign) != 0 ? ~bits : bits | kSign;
    return std::isfinite(number) ? with_index(order << 32, index) : 0;
  }

  template <class Team>
  ZEROHOP_SHARED void rank_classes(Team& team) const {
    team.fold_rows(
        1, head.length, Highest{}, [&](int, int index) { return rank_at(index); },
        [&](int, Rank top) {
          scratch->largest = top == 0 ? 0 : value(index_in(top));
          scratch->best[0] = ~Rank{0};
        });
    // In fixed point, so that the order of the terms makes no difference.
    constexpr float kOne = 1ULL << 36;
    const auto term = [&](int, int index) {
      const float weight = within(std::exp(value(index) - scratch->largest), 0.0F, 1.0F);
      return static_cast<std::uint64_t>(weight * kOne);
    };
    team.fold_rows(1, head.length, Sum{}, term,
                   [&](int, std::uint64_t sum) { scratch->sum = static_cast<float>(sum) / kOne; });
    for (int place = 0; place < kBestClasses; ++place) {
      const auto offer = [&](int, int index) -> Rank {
        return class_ids[index] >= 0 && rank_at(index) < scratch->best[place] ? rank_at(index) : 0;
      };
      team.fold_rows(1, head.length, Highest{}, offer,
                     [&](int, Rank best) { scratch->best[place + 1] = best; });
    }
  }

  ZEROHOP_SHARED int write_classes(Detail& detail) const {
    int count = 0;
    for (; count < kBestClasses && scratch->best[count + 1] != 0; ++count) {
      const int index = index_in(scratch->best[count + 1]);
      const float score = head.rule == VectorRule::Logits
                              ? std::exp(value(index) - scratch->largest) / scratch->sum
                              : value(index);
      detail.values<StoredClass>()[count] = {class_ids[index], score};
    }
    return count;
  }
};

}  // namespace zerohop
