#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "core/image_layout.hpp"
#include "core/implementations.hpp"
#include "kernels/convert/converter.hpp"
#include "kernels/draw/painter.hpp"
#include "nodes/overlay_drawer.hpp"
#include "nodes/required.hpp"
#include "runtime/node_types.hpp"
#include "runtime/stage_context.hpp"
#include "zerohop/nodes.hpp"

namespace zerohop::nodes {
namespace {

const Saveable<Draw> kSaveable([](Fields& /*fields*/, Draw& /*draw*/) {});

class DrawNode final : public Node {
 public:
  Contract contract() const override {
    return {.name = "draw",
            .place = Place::Device,
            .needs_image = Need::Yes,
            .needs_objects = Need::Yes,
            .gives_image = true};
  }

  void open(NodeContext& context) override {
    StageContext& stage = StageContext::of(context);
    queue_ = &stage.queue();
    journal_ = &stage.journal();
    converter_ = make_on<Converter>(*queue_);
    painter_ = make_on<Painter>(*queue_);
    canvases_ = &stage.add_result_pool(Purpose::Device);
    overlays_ = std::make_unique<OverlayDrawer>(stage, *painter_);
    convert_jobs_.reserve(stage.batch_size());
    paint_jobs_.reserve(stage.batch_size());
  }

  void process(std::span<Sample> batch, NodeContext& context) override {
    convert_jobs_.clear();
    paint_jobs_.clear();
    for (Sample& sample : batch) {
      const ImageView& image = required_image(sample);
      const Size size = image.size;
      Image canvas = yuv420_image(canvases_->acquire(yuv420_bytes(size)), size, kJpegColor);
      convert_jobs_.push_back(ConvertJob::of(image, canvas.view()));
      paint_jobs_.push_back({canvas.view(), required_objects(sample), atlas_for(sample),
                             Viewport::of(sample.region(), size),
                             DetailList::in(SampleInternals::details(sample))});
      overlays_->add_regions(sample, canvas.view());
      sample.set_image(std::move(canvas));
      context.emit(std::move(sample));
    }
    converter_->enqueue(convert_jobs_);
    painter_->enqueue(paint_jobs_);
    overlays_->enqueue();
  }

  void stream_ended(int stream, NodeContext& /*context*/) override { overlays_->forget(stream); }

 private:
  struct KnownAtlas {
    std::shared_ptr<const Labels> labels;
    std::shared_ptr<const std::vector<Labels>> class_names;
    int text_size = 0;
    Atlas atlas;
  };

  AtlasView atlas_for(const Sample& sample) {
    const std::shared_ptr<const Labels>& labels = sample.labels();
    const auto& names = SampleInternals::class_names(sample);
    const int text_size = text_size_for(sample.image().size());
    for (const KnownAtlas& known : atlases_) {
      if (known.text_size == text_size && known.class_names == names &&
          (known.labels == labels || (known.labels && labels && *known.labels == *labels))) {
        return known.atlas.view;
      }
    }
    atlases_.push_back({labels, names, text_size,
                        Atlas::draw(*queue_, labels ? *labels : Labels(), text_size,
                                    names ? *names : std::span<const Labels>())});
    if (const std::string& name = atlases_.back().atlas.unreadable;
        !name.empty() && !std::exchange(has_warned_, true)) {
      journal_->warn(fmt::format(
          "no installed font has the characters of '{}', so such labels are drawn as class "
          "numbers; install one, such as Noto Sans for that script",
          name));
    }
    return atlases_.back().atlas.view;
  }

  Queue* queue_ = nullptr;
  Journal* journal_ = nullptr;
  bool has_warned_ = false;
  std::unique_ptr<Converter> converter_;
  std::unique_ptr<Painter> painter_;
  std::unique_ptr<OverlayDrawer> overlays_;
  BufferPool* canvases_ = nullptr;
  std::vector<KnownAtlas> atlases_;
  std::vector<ConvertJob> convert_jobs_;
  std::vector<PaintJob> paint_jobs_;
};

}  // namespace

std::unique_ptr<Node> Draw::make() const {
  return std::make_unique<DrawNode>();
}

}  // namespace zerohop::nodes
