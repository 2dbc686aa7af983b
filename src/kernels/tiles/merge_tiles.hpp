#pragma once

#include "core/result_lists.hpp"
#include "kernels/team/teams.hpp"
#include "kernels/tiles/tiling.hpp"

namespace zerohop {

/// Makes one list, best first, of what was found in a frame's views. Each piece gives way to the
/// best piece from another view that shows the same object. One that was cut by a seam grows to
/// hold those that gave way to it.
struct MergeTiles {
  static constexpr int kTeams = 1;

  struct Piece {
    Object object;
    int view;
    bool is_cut;
    /// Sure before weak, then whole before cut, then by score.
    Rank rank;
    /// The piece that it gives way to, or itself; and the last along that chain.
    int parent;
    int root;
    /// For a root: the best of the roots whose pieces meet its own.
    Rank offer;
  };

  Tiling tiling;
  /// The views lie in this one and those after it.
  ResultSlots ring;
  int first_slot = 0;
  bool agnostic = false;
  /// The user's for one view. Two views place a box less alike, so half is always enough.
  float iou = 1;
  /// Each has room for all the objects of all the views.
  Piece* pieces = nullptr;
  int* list = nullptr;
  int* order = nullptr;
  ObjectList objects;
  DetailList details;

  template <class Team>
  ZEROHOP_SHARED void run(Team& team, Share /*share*/) const {
    const int count = gather(team);
    choose_parents(team, count);
    do {
      find_roots(team, count);
    } while (join_cut_groups(team, count));

    const int roots = team.select(count, list, [&](int i) { return pieces[i].root == i; });
    const auto by_score = [&](int r) { return rank_of(pieces[list[r]].object.score, r); };
    team.fold_rows(
        roots, roots, Sum{}, [&](int r, int other) -> int { return by_score(other) > by_score(r); },
        [&](int r, int place) { order[place] = list[r]; });
    const int kept = lesser(roots, objects.capacity);
    team.for_each(kept, [&](int place) { objects.items[place] = grown(order[place], count); });
    team.for_each(1, [&](int) { *objects.header = {kept, confidence()}; });
    if (details.data != nullptr) {
      copy_details(team, kept);
    }
  }

 private:
  ZEROHOP_SHARED float confidence() const { return ring[first_slot].objects.header->confidence; }

  template <class Team>
  ZEROHOP_SHARED int gather(Team& team) const {
    const int count = team.select(tiling.views() * ring.objects, list, [&](int index) {
      return index % ring.objects < ring[first_slot + index / ring.objects].objects.header->count;
    });
    team.for_each(count, [&](int i) {
      const int view = list[i] / ring.objects;
      Object object = ring[first_slot + view].objects.items[list[i] % ring.objects];
      object.score = within(object.score, 0.0F, 1.0F);
      const bool is_cut = tiling.is_cut(object.box, view);
      const float merit = object.score + (is_cut ? 0 : 2) + (object.score > confidence() ? 4 : 0);
      pieces[i] = {object, view, is_cut, rank_of(merit, i), i, i, 0};
    });
    return count;
  }

  ZEROHOP_SHARED bool may_be_same(const Piece& own, const Piece& other) const {
    return own.view != other.view && !apart(own.object.box, other.object.box) &&
           (agnostic || own.object.class_id == other.object.class_id);
  }

  /// Only what both views show can be compared.
  ZEROHOP_SHARED bool is_same(const Piece& own, const Piece& other) const {
    return may_be_same(own, other) &&
           overlap(intersection(own.object.box, tiling.view(other.view)),
                   intersection(other.object.box, tiling.view(own.view))) > lesser(iou, 0.5F);
  }

  /// A tile may show so little of an object, such as a hand, that its box matches no other.
  ZEROHOP_SHARED bool is_sliver_of(const Piece& own, const Piece& other) const {
    constexpr float kLeastCover = 0.6F;
    const Box& box = own.object.box;
    return own.is_cut && may_be_same(own, other) &&
           area_of(intersection(box, other.object.box)) > kLeastCover * area_of(box);
  }

  template <class Team>
  ZEROHOP_SHARED void choose_parents(Team& team, int count) const {
    // Above all ranks, so that any match comes before a box that only holds the piece.
    constexpr Rank kMatch = Rank{1} << 63;
    team.fold_rows(
        count, count, Highest{},
        [&](int i, int other) -> Rank {
          if (is_same(pieces[i], pieces[other])) {
            return kMatch | pieces[other].rank;
          }
          return is_sliver_of(pieces[i], pieces[other]) ? pieces[other].rank : 0;
        },
        [&](int i, Rank best) {
          pieces[i].parent = (best & ~kMatch) > pieces[i].rank ? index_in(best) : i;
        });
  }

  template <class Team>
  ZEROHOP_SHARED void find_roots(Team& team, int count) const {
    team.for_each(count, [&](int i) {
      int root = i;
      while (pieces[root].parent != root) {
        root = pieces[root].parent;
      }
      pieces[i].root = root;
      pieces[i].offer = 0;
    });
  }

  /// An object that spans several tiles may have a best piece at each end. Gives whether any were
  /// joined.
  template <class Team>
  ZEROHOP_SHARED bool join_cut_groups(Team& team, int count) const {
    const int cut = team.select(count, list, [&](int i) { return pieces[pieces[i].root].is_cut; });
    team.fold_rows(
        cut, count, Highest{},
        [&](int c, int other) -> Rank {
          return is_same(pieces[list[c]], pieces[other]) ? pieces[pieces[other].root].rank : 0;
        },
        [&](int c, Rank best) { team.raise(pieces[pieces[list[c]].root].offer, best); });
    const int joined =
        team.select(count, order, [&](int i) { return pieces[i].offer > pieces[i].rank; });
    team.for_each(joined,
                  [&](int j) { pieces[order[j]].parent = index_in(pieces[order[j]].offer); });
    return joined > 0;
  }

  ZEROHOP_SHARED Object grown(int root, int count) const {
    Object object = pieces[root].object;
    for (int i = 0; pieces[root].is_cut && i < count; ++i) {
      object.box = pieces[i].root == root ? hull(object.box, pieces[i].object.box) : object.box;
    }
    return object;
  }

  ZEROHOP_SHARED const Detail* details_of(int place) const {
    const Piece& piece = pieces[order[place]];
    return ring[first_slot + piece.view].details.at(piece.object.details);
  }

  /// A reader leaves an object's details in one stretch.
  ZEROHOP_SHARED int bytes_of(int place) const {
    int bytes = 0;
    for (const Detail* detail = details_of(place); detail != nullptr; detail = detail->next()) {
      bytes += detail->bytes;
    }
    return bytes;
  }

  template <class Team>
  ZEROHOP_SHARED void copy_details(Team& team, int kept) const {
    DetailListHeader header;
    for (int place = 0; place < kept; ++place) {
      const auto* const from = reinterpret_cast<const std::byte*>(details_of(place));
      const int bytes = bytes_of(place);
      team.for_each(bytes, [&](int byte) { details.data[header.bytes + byte] = from[byte]; });
      team.for_each(1, [&](int) { objects.items[place].details = header.bytes; });
      header.bytes += bytes;
    }
    team.for_each(1, [&](int) { details.header() = header; });
  }
};

}  // namespace zerohop
