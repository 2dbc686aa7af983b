#include "kernels/heads/vector_job.hpp"
#include "kernels/team/batch_of.hpp"

namespace zerohop {
namespace {

class VectorReader final : public HeadReader {
 public:
  VectorReader(Queue& queue, const VectorHead& head, const Config& config)
      : head_(head), scratch_(queue, config.batch, 1), read_(queue, config.batch) {
    if (head.rule != VectorRule::Embedding) {
      class_ids_ = queue.upload(std::as_bytes(std::span(config.class_ids)));
    }
  }

  Room room() const override {
    return {.detail_bytes = sizeof(DetailListHeader) + ReadVector::bytes_for(head_)};
  }

  void enqueue(std::span<const ResultJob> jobs) override {
    read_.enqueue(jobs.size(), [&](int item) {
      return ReadVector{head_, jobs[item], class_ids_.as<int>(), scratch_[item], item};
    });
  }

 private:
  VectorHead head_;
  Buffer class_ids_;
  ForEachItem<ReadVector::Scratch> scratch_;
  BatchOf<ReadVector> read_;
};

}  // namespace

std::unique_ptr<HeadReader> open_reader(Queue& queue, const VectorHead& head,
                                        const HeadReader::Config& config) {
  return std::make_unique<VectorReader>(queue, head, config);
}

}  // namespace zerohop
