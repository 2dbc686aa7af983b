#pragma once

#include "engine/hopper/schedule.hpp"

// What the threads of one worker do. One loads patches, one loads weights, and two teams take
// turns: while one multiplies a tile, the other finishes and stores its last.
//
// `Machine` is the GPU's instructions, or a test's model of them. Its addresses count from the
// start of shared memory, and it numbers the barriers.

namespace zerohop::native::hopper {

/// How many arrivals complete a barrier: a loader's one, or one from each warp of a team.
constexpr int arrivals_at(int barrier) {
  const bool says_full = barrier >= kTeams && (barrier - kTeams) % 2 == 0;
  return says_full ? 1 : kTeamWarps;
}

/// The slot of a ring that its so-manyth load goes to, and whether that is on an odd lap.
struct Cursor {
  constexpr Cursor(const Ring& ring, unsigned loads)
      : slot(static_cast<int>(loads % ring.slots)), lap(static_cast<int>(loads / ring.slots % 2)) {}

  constexpr void advance(const Ring& ring) {
    if (++slot == ring.slots) {
      slot = 0;
      lap ^= 1;
    }
  }

  int slot;
  int lap;
};

/// A place in the input.
struct Origin {
  int byte;
  int x;
  int y;
  int item;
};

template <class Machine>
ZEROHOP_SHARED void load_patches(const Schedule& schedule, int worker, Machine& machine) {
  const Ring& ring = schedule.patch_ring;
  const Window& window = schedule.problem.window;
  Cursor cursor(ring, 0);
  for (int tile = worker; tile < schedule.tiles; tile += schedule.workers) {
    const Corner corner = schedule.corner_of(tile);
    for (int chunk = 0; chunk < schedule.chunks; ++chunk) {
      for (int index = 0; index < schedule.patch_count; ++index) {
        const Patch& patch = schedule.patches[index];
        const Origin origin{chunk * schedule.variant.row_bytes,
                            corner.x * window.x.stride + patch.x,
                            corner.y * window.y.stride + patch.y, corner.item};
        // A barrier starts as if the lap before the first were over.
        machine.wait(ring.free(cursor.slot), cursor.lap ^ 1);
        machine.copy_patch(origin, ring.address_of(cursor.slot), schedule.patch_bytes(),
                           ring.full(cursor.slot));
        cursor.advance(ring);
      }
    }
  }
}

template <class Machine>
ZEROHOP_SHARED void load_weights(const Schedule& schedule, int worker, Machine& machine) {
  const Ring& ring = schedule.weight_ring;
  const int end = schedule.keeps_weights ? worker + 1 : schedule.tiles;
  Cursor cursor(ring, 0);
  for (int tile = worker; tile < end; tile += schedule.workers) {
    const int first = tile % schedule.filter_tiles * schedule.steps();
    for (int step = 0; step < schedule.steps(); ++step) {
      machine.wait(ring.free(cursor.slot), cursor.lap ^ 1);
      machine.copy_weights((first + step) * ring.slot_bytes, ring.address_of(cursor.slot),
                           ring.slot_bytes, ring.full(cursor.slot));
      cursor.advance(ring);
    }
  }
}

/// The slots that a step reads. They are freed when the step after it has been started.
struct Held {
  static constexpr int kNone = -1;

  template <class Machine>
  ZEROHOP_SHARED void release(Machine& machine) const {
    if (patch_barrier != kNone) {
      machine.arrive(patch_barrier);
    }
    if (weight_barrier != kNone) {
      machine.arrive(weight_barrier);
    }
  }

  int patch_barrier = kNone;
  int weight_barrier = kNone;
};

/// Starts every product of a worker's so-manyth tile. The last step is still under way afterwards.
template <class Machine>
ZEROHOP_SHARED Held start_products(const Schedule& schedule, unsigned ordinal, Machine& machine) {
  const Ring& patch_ring = schedule.patch_ring;
  const Ring& weight_ring = schedule.weight_ring;
  Cursor patches(patch_ring, ordinal * schedule.chunks * schedule.patch_count);
  Cursor weights(weight_ring, schedule.keeps_weights ? 0 : ordinal * schedule.steps());
  Held held;

  for (int chunk = 0; chunk < schedule.chunks; ++chunk) {
    const int products = schedule.products_in(chunk);
    int tap = 0;
    for (int patch = 0; patch < schedule.patch_count; ++patch) {
      machine.wait(patch_ring.full(patches.slot), patches.lap);
      for (const int end = schedule.patches[patch].end_tap; tap < end; ++tap) {
        machine.wait(weight_ring.full(weights.slot), weights.lap);
        machine.start_step(patch_ring.atom_of(patches.slot) + schedule.taps[tap].shift,
                           weight_ring.atom_of(weights.slot), products);

        machine.template await_steps<1>();
        held.release(machine);
        held = {tap + 1 == end ? patch_ring.free(patches.slot) : Held::kNone,
                schedule.keeps_weights ? Held::kNone : weight_ring.free(weights.slot)};
        weights.advance(weight_ring);
      }
      patches.advance(patch_ring);
    }
  }
  return held;
}

template <class Machine>
ZEROHOP_SHARED void work_on_tiles(const Schedule& schedule, int worker, int team,
                                  Machine& machine) {
  // A barrier tells only odd laps from even ones, so a team must not look at the rings out of turn.
  int turn_lap = team == 0 ? 1 : 0;
  for (int ordinal = team;; ordinal += kTeams) {
    const int tile = worker + ordinal * schedule.workers;
    if (tile >= schedule.tiles) {
      return;
    }
    machine.prepare(tile);
    machine.wait(team, turn_lap);
    turn_lap ^= 1;
    const Held held = start_products(schedule, ordinal, machine);
    machine.arrive(team ^ 1);
    machine.template await_steps<0>();
    held.release(machine);
    machine.finish(tile);
  }
}

}  // namespace zerohop::native::hopper
