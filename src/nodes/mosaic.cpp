#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "core/back_off.hpp"
#include "core/image_layout.hpp"
#include "core/implementations.hpp"
#include "core/options.hpp"
#include "kernels/convert/converter.hpp"
#include "nodes/overlay_drawer.hpp"
#include "nodes/required.hpp"
#include "runtime/node_types.hpp"
#include "zerohop/live_nodes.hpp"

namespace zerohop::nodes {
namespace {

using Clock = std::chrono::steady_clock;

/// A camera that has been silent for so long goes dark, so that nobody takes it for a still scene.
constexpr auto kLongestSilence = std::chrono::seconds(3);

const Saveable<Mosaic> kSaveable([](Fields& fields, Mosaic& mosaic) {
  fields("size", mosaic.size);
  fields("max_fps", mosaic.max_fps);
});

/// Keeps one picture, paints each frame into its stream's tile, and gives out copies.
class MosaicNode final : public Node {
 public:
  explicit MosaicNode(const Mosaic& options)
      : size_{round_up(options.size.width, 2), round_up(options.size.height, 2)},
        max_fps_(options.max_fps) {
    require_within("the mosaic's width", options.size.width, 64, 8192);
    require_within("the mosaic's height", options.size.height, 64, 8192);
    require_within("the mosaic's frame rate", options.max_fps, 0.01, 240.0);
  }

  Contract contract() const override {
    return {.name = "mosaic",
            .place = Place::Device,
            .needs_image = Need::Yes,
            .gives_image = true,
            .makes_streams = true};
  }

  void open(NodeContext& context) override {
    stage_ = &StageContext::of(context);
    Queue& queue = stage_->queue();
    converter_ = make_on<Converter>(queue);
    painter_ = make_on<Painter>(queue);
    titles_ = std::make_unique<OverlayDrawer>(*stage_, *painter_);
    picture_ = yuv420_image(queue.device().allocate(yuv420_bytes(size_), Purpose::Device), size_,
                            kJpegColor);
    constexpr std::array<std::byte, 12> kBlack{};
    black_ = Image::from_rgb(queue.upload(kBlack), {2, 2});
    jobs_.reserve(context.batch_size());

    const auto streams = context.streams();
    Stream own{.source = "mosaic", .fps = streams.empty() ? max_fps_ : streams.front()->fps};
    stream_ = context.add_stream(std::move(own));
  }

  void process(std::span<Sample> batch, NodeContext& /*context*/) override {
    if (stage_->journal().stream_changes() != known_changes_) {
      lay_out();
    }
    for (Sample& sample : batch) {
      // A stream that was removed has lost its tile before its last frames come.
      const auto found = tiles_.find(sample.stream());
      if (found == tiles_.end()) {
        continue;
      }
      Tile& tile = found->second;
      is_live_ |= sample.capture_time().has_value();
      if (tile.is_fresh && !is_live_) {
        give_picture();
      }
      paint(tile, required_image(sample));
      tile.shown_at = SampleInternals::entered_at(sample);
      tile.is_fresh = true;
    }
    if (is_live_ && Clock::now() >= due_) {
      due_ = std::max(due_ + duration_of(1 / max_fps_), Clock::now());
      give_picture();
    }
    enqueue_tiles();
  }

  void stream_ended(int stream, NodeContext& /*context*/) override { titles_->forget(stream); }

  void close(NodeContext& /*context*/) override {
    if (std::ranges::any_of(tiles_, [](const auto& tile) { return tile.second.is_fresh; })) {
      give_picture();
    }
  }

 private:
  struct Tile {
    std::shared_ptr<const Stream> stream;
    ImageView view;
    std::optional<Clock::time_point> shown_at;
    /// It has changed since the last picture was given, and a job for it waits to be enqueued.
    bool is_fresh = false;
    bool is_pending = false;
  };

  void lay_out() {
    known_changes_ = stage_->journal().stream_changes();
    std::vector<std::shared_ptr<const Stream>> streams = stage_->streams();
    std::erase_if(streams, [&](const auto& one) { return stage_->journal().is_removed(one->id); });
    const int count = static_cast<int>(streams.size());
    const int columns = std::max(static_cast<int>(std::ceil(std::sqrt(count))), 1);
    const int rows = std::max(divide_up(count, columns), 1);
    const Size cell{std::max(size_.width / columns & ~1, 2), std::max(size_.height / rows & ~1, 2)};
    tiles_.clear();
    for (int index = 0; index < count; ++index) {
      const int left = std::min(index % columns * cell.width, size_.width - cell.width);
      const int top = std::min(index / columns * cell.height, size_.height - cell.height);
      tiles_[streams[index]->id] = {streams[index], cropped(picture_, left, top, cell).view()};
    }
    const ConvertJob blank = ConvertJob::of(black_.view(), picture_.view());
    converter_->enqueue({&blank, 1});
  }

  void paint(Tile& tile, const ImageView& image) {
    if (tile.is_pending) {
      enqueue_tiles();
    }
    jobs_.push_back(ConvertJob::of(image, tile.view));
    titles_->add_title(*tile.stream, tile.view);
    tile.is_pending = true;
  }

  void enqueue_tiles() {
    converter_->enqueue(jobs_);
    titles_->enqueue();
    jobs_.clear();
    for (auto& [id, tile] : tiles_) {
      tile.is_pending = false;
    }
  }

  void give_picture() {
    enqueue_tiles();
    const Clock::time_point now = Clock::now();
    for (auto& [id, tile] : tiles_) {
      tile.is_fresh = false;
      if (is_live_ && tile.shown_at && now - *tile.shown_at > kLongestSilence) {
        tile.shown_at.reset();
        jobs_.push_back(ConvertJob::of(black_.view(), tile.view));
      }
    }
    enqueue_tiles();

    started_at_ = frames_ == 0 ? now : started_at_;
    const double time = is_live_ ? std::chrono::duration<double>(now - started_at_).count()
                                 : static_cast<double>(frames_) / stream_->fps;
    time_ = frames_ == 0 ? 0 : std::max(time, time_ + 1e-3);
    const Buffer copy = stage_->acquire(picture_.buffer().size(), 0);
    stage_->queue().copy(picture_.buffer(), copy);
    Sample sample(stream_, frames_++, time_, size_);
    sample.set_image(relocated(picture_, copy));
    stage_->emit(std::move(sample));
  }

  Size size_;
  double max_fps_;
  StageContext* stage_ = nullptr;
  std::unique_ptr<Converter> converter_;
  std::unique_ptr<Painter> painter_;
  std::unique_ptr<OverlayDrawer> titles_;
  Image picture_;
  Image black_;
  std::shared_ptr<const Stream> stream_;
  /// By stream.
  std::map<int, Tile> tiles_;
  std::size_t known_changes_ = 0;
  std::vector<ConvertJob> jobs_;
  bool is_live_ = false;
  std::int64_t frames_ = 0;
  double time_ = 0;
  Clock::time_point started_at_;
  Clock::time_point due_;
};

}  // namespace

std::unique_ptr<Node> Mosaic::make() const {
  return std::make_unique<MosaicNode>(*this);
}

}  // namespace zerohop::nodes
