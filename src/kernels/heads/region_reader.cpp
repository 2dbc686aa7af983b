#include "kernels/heads/region_jobs.hpp"
#include "kernels/team/batch_of.hpp"

namespace zerohop {
namespace {

class RegionReader final : public HeadReader {
 public:
  RegionReader(Queue& queue, const RegionHead& head, const Config& config)
      : head_(head),
        classes_(static_cast<int>(config.class_ids.size())),
        max_objects_(std::min(classes_, config.selection.max_objects)),
        class_ids_(queue.upload(std::as_bytes(std::span(config.class_ids)))),
        extents_(queue, config.batch, classes_),
        chosen_(queue, config.batch, classes_),
        map_(queue, config.batch),
        measure_(queue, config.batch),
        list_(queue, config.batch) {}

  Room room() const override {
    return {max_objects_, sizeof(DetailListHeader) +
                              Detail::bytes_for<std::uint8_t>(RegionWork{head_}.pixels()) +
                              max_objects_ * Detail::bytes_for<MaskGrid>(1)};
  }

  void enqueue(std::span<const ResultJob> jobs) override {
    const auto work_for = [&](int item) {
      return RegionWork{head_,         jobs[item], class_ids_.as<int>(), classes_, extents_[item],
                        chosen_[item], item};
    };
    map_.enqueue(jobs.size(), [&](int item) { return MapClasses{work_for(item)}; });
    measure_.enqueue(jobs.size(), [&](int item) { return MeasureRegions{work_for(item)}; });
    list_.enqueue(jobs.size(), [&](int item) { return ListRegions{work_for(item)}; });
  }

 private:
  RegionHead head_;
  int classes_;
  int max_objects_;
  Buffer class_ids_;
  ForEachItem<RegionWork::Extent> extents_;
  ForEachItem<int> chosen_;
  BatchOf<MapClasses> map_;
  BatchOf<MeasureRegions> measure_;
  BatchOf<ListRegions> list_;
};

}  // namespace

std::unique_ptr<HeadReader> open_reader(Queue& queue, const RegionHead& head,
                                        const HeadReader::Config& config) {
  return std::make_unique<RegionReader>(queue, head, config);
}

}  // namespace zerohop
