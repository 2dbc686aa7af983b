#include <algorithm>
#include <functional>
#include <vector>

#include "core/implementations.hpp"
#include "kernels/boxes/box_decoder.hpp"

namespace zerohop {
namespace {

class CpuBoxDecoder final : public BoxDecoder {
 public:
  CpuBoxDecoder(Queue& queue, const Config& config)
      : queue_(queue),
        config_(config),
        promising_(config.head.candidates, 1),
        candidates_(config.head.candidates) {
    keys_.reserve(config.head.candidates);
    kept_.reserve(config.selection.max_objects);
  }

  void enqueue(std::span<const BoxJob> jobs) override {
    for (int item = 0; item < std::ssize(jobs); ++item) {
      queue_.submit([this, item, job = jobs[item]] {
        screen(item);
        collect(item);
        suppress(job);
      });
    }
  }

 private:
  // Where each class is a row of its own, reading candidate by candidate would miss the cache at
  // every value. This reads row by row, and rules out the many candidates that no class lifts.
  void screen(int item) {
    const Head& head = config_.head;
    if (head.score_rule != ScoreRule::Probabilities || head.scores.candidate_stride != 1 ||
        head.scores.is_half) {
      return;
    }
    std::ranges::fill(promising_, 0);
    const float threshold = config_.selection.threshold;
    const int count = head.candidates;
    int* const promising = promising_.data();
    for (int column = 0; column < head.classes; ++column) {
      const float* const row = static_cast<const float*>(head.scores.data) +
                               item * head.scores.item_stride + column * head.scores.column_stride;
      for (int index = 0; index < count; ++index) {
        promising[index] |= static_cast<int>(row[index] > threshold);
      }
    }
  }

  void collect(int item) {
    keys_.clear();
    for (int index = 0; index < config_.head.candidates; ++index) {
      if (promising_[index] != 0 &&
          read_candidate(config_.head, config_.selection, config_.class_ids.data(), item, index,
                         candidates_[index])) {
        keys_.push_back(sort_key(candidates_[index].score, index));
      }
    }
    std::ranges::sort(keys_, std::greater<>());
  }

  void suppress(const BoxJob& job) {
    const Selection& selection = config_.selection;
    kept_.clear();
    for (const SortKey key : keys_) {
      if (std::ssize(kept_) == selection.max_objects) {
        break;
      }
      const Candidate& next = candidates_[index_of(key)];
      const auto hides_next = [&](const Candidate& kept) {
        return suppresses(kept, next, selection);
      };
      if (std::ranges::none_of(kept_, hides_next)) {
        job.objects.items[kept_.size()] = to_object(next, job);
        kept_.push_back(next);
      }
    }
    *job.objects.header = {static_cast<int>(kept_.size()), selection.confidence};
  }

  Queue& queue_;
  Config config_;
  std::vector<int> promising_;
  std::vector<Candidate> candidates_;
  std::vector<SortKey> keys_;
  std::vector<Candidate> kept_;
};

const Provide<BoxDecoder, CpuBoxDecoder> kProvided(DeviceKind::Cpu);

}  // namespace
}  // namespace zerohop
