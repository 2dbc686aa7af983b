#include <algorithm>
#include <numeric>

#include "engine/native/passes.hpp"

namespace zerohop::native {
namespace {

/// The steps that touch a storage.
struct Life {
  std::vector<int> writers;
  std::vector<int> users;
  bool is_endless = false;
};

/// Steps may run side by side, so time here is the partial order that their data sets.
class Lifetimes {
 public:
  /// Also fills in what each step waits for.
  explicit Lifetimes(Plan& plan) : lives_(plan.storages.size()) {
    for (int index = 0; index < std::ssize(plan.steps); ++index) {
      add_step(plan.steps[index], index, plan.steps.size());
    }
    for (std::size_t storage = 0; storage < lives_.size(); ++storage) {
      lives_[storage].is_endless = plan.storages[storage].is_padded;
    }
    for (const std::vector<View>* boundary : {&plan.inputs, &plan.outputs}) {
      for (const View& view : *boundary) {
        lives_[view.storage].is_endless = true;
      }
    }
  }

  bool overlap(int a, int b) const {
    return !ends_before(lives_[a], lives_[b]) && !ends_before(lives_[b], lives_[a]);
  }

 private:
  void add_step(Step& step, int index, std::size_t step_count) {
    std::vector<int> sources;
    for (const View& input : step.inputs) {
      Life& life = lives_[input.storage];
      sources.insert(sources.end(), life.writers.begin(), life.writers.end());
      life.users.push_back(index);
    }
    lives_[step.output.storage].writers.push_back(index);
    lives_[step.output.storage].users.push_back(index);

    // Latest first, so that a source which another already waits for is left out.
    std::ranges::sort(sources, std::greater());
    std::vector<bool> earlier(step_count);
    for (const int source : sources) {
      if (!earlier[source]) {
        step.after.push_back(source);
        earlier[source] = true;
        std::transform(earlier.begin(), earlier.end(), follows_[source].begin(), earlier.begin(),
                       std::logical_or());
      }
    }
    follows_.push_back(std::move(earlier));
  }

  bool ends_before(const Life& first, const Life& second) const {
    const auto follows_every_use = [&](int writer) {
      return std::ranges::all_of(first.users, [&](int user) { return follows_[writer][user]; });
    };
    return !first.is_endless && !second.is_endless &&
           std::ranges::all_of(second.writers, follows_every_use);
  }

  std::vector<Life> lives_;
  /// follows_[a][b]: step a cannot start before step b is done.
  std::vector<std::vector<bool>> follows_;
};

}  // namespace

void pack_arena(Plan& plan) {
  const Lifetimes lifetimes(plan);
  const auto size = [&](int id) {
    return round_up(plan.bytes_of(plan.storages[id]), kStorageAlignment);
  };
  const auto offset = [&](int id) { return plan.storages[id].offset; };

  std::vector<int> largest_first(plan.storages.size());
  std::iota(largest_first.begin(), largest_first.end(), 0);
  std::erase_if(largest_first, [&](int id) { return size(id) == 0; });
  std::ranges::stable_sort(largest_first, std::greater(), size);

  // Each goes into the lowest gap among the placed storages that live when it does.
  std::vector<int> placed;
  for (const int id : largest_first) {
    std::size_t start = 0;
    for (const int other : placed) {
      if (offset(other) < start + size(id) && lifetimes.overlap(id, other)) {
        start = std::max(start, offset(other) + size(other));
      }
    }
    plan.storages[id].offset = start;
    plan.arena_bytes = std::max(plan.arena_bytes, start + size(id));
    placed.insert(std::ranges::upper_bound(placed, start, {}, offset), id);
  }
}

}  // namespace zerohop::native
