#include "kernels/boxes/box_decoder.hpp"
#include "kernels/heads/object_jobs.hpp"
#include "kernels/team/batch_of.hpp"

namespace zerohop {
namespace {

class ObjectReader final : public HeadReader {
 public:
  ObjectReader(Queue& queue, const ObjectHead& head, const Config& config)
      : work_{head},
        max_objects_(config.selection.max_objects),
        describe_(queue, config.batch),
        fill_(queue, config.batch) {
    Selection selection = config.selection;
    selection.is_rotated = work_.is_rotated();
    boxes_ = make_on<BoxDecoder>(queue, {head.boxes, selection, config.class_ids, config.batch});
  }

  Room room() const override {
    const Size cells = work_.head.prototypes.size;
    const std::size_t largest_mask =
        MaskCrop::bytes_for(static_cast<std::size_t>(cells.width) * cells.height);
    const std::size_t each = work_.fixed_bytes() + (work_.has_masks() ? largest_mask : 0);
    return {max_objects_, each == 0 ? 0 : sizeof(DetailListHeader) + max_objects_ * each};
  }

  void enqueue(std::span<const ResultJob> jobs) override {
    boxes_->enqueue(jobs);
    const auto work_for = [&](int item) {
      return ObjectWork{work_.head, jobs[item], boxes_->kept(item), item};
    };
    if (room().detail_bytes > 0) {
      describe_.enqueue(jobs.size(), [&](int item) { return DescribeObjects{work_for(item)}; });
    }
    if (work_.has_masks()) {
      fill_.enqueue(jobs.size(), [&](int item) { return FillMasks{work_for(item)}; });
    }
  }

 private:
  ObjectWork work_;
  int max_objects_;
  std::unique_ptr<BoxDecoder> boxes_;
  BatchOf<DescribeObjects> describe_;
  BatchOf<FillMasks> fill_;
};

}  // namespace

std::unique_ptr<HeadReader> open_reader(Queue& queue, const ObjectHead& head,
                                        const HeadReader::Config& config) {
  return std::make_unique<ObjectReader>(queue, head, config);
}

}  // namespace zerohop
