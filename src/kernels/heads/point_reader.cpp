#include <limits>

#include "kernels/boxes/box_decoder.hpp"
#include "kernels/heads/point_jobs.hpp"
#include "kernels/team/batch_of.hpp"

namespace zerohop {
namespace {

class PointReader final : public HeadReader {
 public:
  PointReader(Queue& queue, const PointHead& head, const Config& config)
      : head_(head),
        most_(config.selection.max_objects),
        pixels_(FindPeaks{head}.size().width * FindPeaks{head}.size().height),
        running_(queue, config.batch, pixels_),
        peaks_(queue, config.batch, pixels_),
        headers_(queue, config.batch, 1),
        objects_(queue, config.batch, most_),
        find_(queue, config.batch),
        describe_(queue, config.batch) {
    // The peaks are ranked as a detector's candidates are, with one class and no boxes.
    const Head scores{.box_rule = BoxRule::None,
                      .scores = {.data = peaks_[0], .item_stride = pixels_, .candidate_stride = 1},
                      .candidates = pixels_,
                      .classes = 1};
    const Selection best{.iou = std::numeric_limits<float>::infinity(), .max_objects = most_};
    ranking_ = make_on<BoxDecoder>(queue, {scores, best, {0}, config.batch});
    for (int item = 0; item < config.batch; ++item) {
      ranked_.push_back({.mapping = {.placement = {.size = {1, 1}}},
                         .objects = {headers_[item], objects_[item], most_}});
    }
  }

  Room room() const override {
    const std::size_t values = static_cast<std::size_t>(most_) * head_.descriptors.channels;
    return {.detail_bytes = sizeof(DetailListHeader) + Detail::bytes_for<Keypoint>(most_) +
                            Detail::bytes_for<float>(values)};
  }

  void enqueue(std::span<const ResultJob> jobs) override {
    using enum FindPeaks::Step;
    for (const FindPeaks::Step step : {Score, Crown, Clear, Crown, Clear, Crown}) {
      find_.enqueue(jobs.size(), [&](int item) {
        return FindPeaks{head_, step, running_[item], peaks_[item], item};
      });
    }
    ranking_->enqueue(std::span(ranked_).first(jobs.size()));
    describe_.enqueue(jobs.size(), [&](int item) {
      return DescribePoints{head_, jobs[item], headers_[item], ranking_->kept(item), item};
    });
  }

 private:
  PointHead head_;
  int most_;
  int pixels_;
  ForEachItem<float> running_;
  ForEachItem<float> peaks_;
  ForEachItem<ObjectListHeader> headers_;
  ForEachItem<Object> objects_;
  std::vector<ResultJob> ranked_;
  std::unique_ptr<BoxDecoder> ranking_;
  BatchOf<FindPeaks> find_;
  BatchOf<DescribePoints> describe_;
};

}  // namespace

std::unique_ptr<HeadReader> open_reader(Queue& queue, const PointHead& head,
                                        const HeadReader::Config& config) {
  return std::make_unique<PointReader>(queue, head, config);
}

}  // namespace zerohop
