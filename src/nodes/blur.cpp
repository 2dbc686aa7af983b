#include <map>
#include <utility>

#include "core/image_layout.hpp"
#include "core/implementations.hpp"
#include "kernels/map/blur_job.hpp"
#include "nodes/required.hpp"
#include "runtime/node_types.hpp"
#include "runtime/stage_context.hpp"
#include "zerohop/live_nodes.hpp"
#include "zerohop/track_options.hpp"

namespace zerohop::nodes {
namespace {

const Saveable<Blur> kSaveable([](Fields& fields, Blur& blur) { fields("classes", blur.classes); });

class BlurNode final : public Node {
 public:
  explicit BlurNode(Blur options) : options_(std::move(options)) {}

  // It takes weak boxes where it may have them: to hide too much does no harm.
  Contract contract() const override {
    return {.name = "blur",
            .place = Place::Device,
            .needs_image = Need::Yes,
            .needs_objects = Need::Yes,
            .gives_image = true,
            .weakest_score = TrackOptions().weakest_score};
  }

  void open(NodeContext& context) override {
    queue_ = &StageContext::of(context).queue();
    converter_ = make_on<Converter>(*queue_);
    mapper_ = make_on<Mapper<BlurJob>>(*queue_);
    copies_.reserve(context.batch_size());
    jobs_.reserve(context.batch_size());
  }

  void process(std::span<Sample> batch, NodeContext& context) override {
    copies_.clear();
    jobs_.clear();
    for (Sample& sample : batch) {
      const ImageView& image = required_image(sample);
      const Size size = image.size;
      Image blurred = yuv420_image(context.acquire(yuv420_bytes(size)), size, kJpegColor);
      const ConvertJob& copy = copies_.emplace_back(ConvertJob::of(image, blurred.view()));
      const Buffer& hidden = hidden_classes(sample.labels());
      jobs_.push_back(
          {{divide_up(size.height, BlurJob::kCell), divide_up(size.width, BlurJob::kCell)},
           copy.source,
           blurred.view(),
           required_objects(sample),
           Viewport::of(sample.region(), size),
           hidden.as<std::uint8_t>(),
           static_cast<int>(hidden.size())});
      sample.set_image(std::move(blurred));
      context.emit(std::move(sample));
    }
    converter_->enqueue(copies_);
    mapper_->enqueue(jobs_);
  }

 private:
  const Buffer& hidden_classes(const std::shared_ptr<const Labels>& labels) {
    Buffer& known = hidden_[labels];
    if (!known && !options_.classes.empty()) {
      std::vector<std::byte> flags(labels ? labels->size() : 0);
      for (const int id : find_classes(labels ? *labels : Labels(), options_.classes)) {
        flags[id] = std::byte{1};
      }
      known = queue_->upload(flags);
    }
    return known;
  }

  Blur options_;
  Queue* queue_ = nullptr;
  std::unique_ptr<Converter> converter_;
  std::unique_ptr<Mapper<BlurJob>> mapper_;
  std::map<std::shared_ptr<const Labels>, Buffer> hidden_;
  std::vector<ConvertJob> copies_;
  std::vector<BlurJob> jobs_;
};

}  // namespace

std::unique_ptr<Node> Blur::make() const {
  return std::make_unique<BlurNode>(*this);
}

}  // namespace zerohop::nodes
