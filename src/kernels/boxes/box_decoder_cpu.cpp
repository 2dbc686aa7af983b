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
        candidates_(config.head.candidates),
        kept_(static_cast<std::size_t>(config.batch) * config.selection.max_objects) {
    keys_.reserve(config.head.candidates);
  }

  void enqueue(std::span<const ResultJob> jobs) override {
    for (int item = 0; item < std::ssize(jobs); ++item) {
      queue_.submit([this, item, job = jobs[item]] {
        screen(item);
        collect(item);
        suppress(job, kept_.data() + first_kept(item));
      });
    }
  }

  const Candidate* kept(int item) const override { return kept_.data() + first_kept(item); }

 private:
  std::size_t first_kept(int item) const {
    return static_cast<std::size_t>(item) * config_.selection.max_objects;
  }

  // Where each class is a row of its own, reading candidate by candidate would miss the cache at
  // every value. This reads row by row, and rules out the many candidates that no class lifts.
  void screen(int item) {
    const Head& head = config_.head;
    if (head.score_rule != ScoreRule::Probabilities || head.scores.candidate_stride != 1 ||
        head.scores.is_half || head.guesses != 1) {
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

  void suppress(const ResultJob& job, Candidate* kept) {
    const Selection& selection = config_.selection;
    int count = 0;
    for (int rank = 0; rank < std::ssize(keys_) && count < selection.max_objects; ++rank) {
      const Candidate& next = candidates_[index_of(keys_[rank])];
      const auto hides_next = [&](const Candidate& earlier) {
        return suppresses(earlier, next, selection);
      };
      if (selection.is_rotated ? !is_beaten(next, rank, keys_.data(), candidates_.data(), selection)
                               : std::none_of(kept, kept + count, hides_next)) {
        job.objects.items[count] = to_object(next, selection, job.mapping);
        kept[count++] = next;
      }
    }
    *job.objects.header = {count, selection.confidence};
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
