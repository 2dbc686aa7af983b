#include <map>
#include <utility>

#include "core/device_array.hpp"
#include "core/options.hpp"
#include "kernels/flow/seeding.hpp"
#include "kernels/map/mappers.hpp"
#include "nodes/motion/tensors.hpp"
#include "nodes/required.hpp"
#include "nodes/tensor_step.hpp"
#include "runtime/node_types.hpp"
#include "runtime/stage_context.hpp"

namespace zerohop::nodes {
namespace {

using namespace flow;

/// Part of any picture is flat, so there are more cells than points.
constexpr int kCellsForEachPoint = 3;

const Saveable<TrackPoints> kSaveable([](Fields& fields, TrackPoints& node) {
  fields("max_points", node.max_points);
  fields("threshold", node.threshold);
  fields("window", node.window);
  fields("levels", node.levels);
  fields("max_residual", node.max_residual);
});

void check(const TrackPoints& options) {
  require_within("the most points", options.max_points, 1, kMostPoints);
  require_within("the threshold", options.threshold, 1, 254);
  require_within("the window", options.window, 5, kWidestWindow);
  require_within("the number of levels", options.levels, 1, kMostLevels);
  require_within("the greatest residual", options.max_residual, 0.0F, 255.0F);
  if (options.window % 2 == 0) {
    throw Error("misconfig.option", fmt::format("the window is {}", options.window),
                "use an odd number, so that it has a middle");
  }
}

std::vector<TensorSpec> results_for(std::int64_t rows) {
  return {{kPoints, DataType::Float32, {rows, 2}},
          {kPreviousPoints, DataType::Float32, {rows, 2}},
          {kPointStatus, DataType::UInt8, {rows}},
          {"point_residuals", DataType::Float32, {rows}},
          {"point_ids", DataType::Int32, {rows}}};
}

class TrackPointsNode final : public Node {
 public:
  explicit TrackPointsNode(const TrackPoints& options)
      : options_(options), results_(results_for(options.max_points)) {
    check(options);
  }

  Contract contract() const override {
    return {.name = "track points",
            .place = Place::Device,
            .needs_image = Need::Yes,
            .gives_tensors = results_};
  }

  void open(NodeContext& context) override {
    queue_ = &StageContext::of(context).queue();
    mappers_ = std::make_unique<Work>(*queue_);
    preparing_ = make_on<Teams<PrepareSeedbed>>(*queue_);
    seeding_ = make_on<Teams<SeedPoints>>(*queue_);
    ranks_.reserve(*queue_, most_cells());
    chosen_.reserve(*queue_, most_cells());
    free_rows_.reserve(*queue_, options_.max_points);
    wanted_.reserve(*queue_, 1);
  }

  void stream_started(const Sample& first, NodeContext& /*context*/) override {
    StreamState& state = streams_[first.stream()];
    if (!spare_.empty()) {
      state.memory = std::move(spare_.back());
      spare_.pop_back();
    }
    state.memory.features.reserve(*queue_, options_.max_points);
    state.memory.last_id.reserve(*queue_, 1);
  }

  void process(std::span<Sample> batch, NodeContext& context) override {
    for (Sample& sample : batch) {
      track(sample, streams_.at(sample.stream()), context);
      context.emit(std::move(sample));
    }
  }

  void stream_ended(int stream, NodeContext& /*context*/) override {
    spare_.push_back(std::move(streams_.extract(stream).mapped().memory));
  }

 private:
  using Work = Mappers<MakeGrey, Halve, FollowPoints, RankCorners>;

  struct StreamMemory {
    DeviceArray<std::uint8_t> planes;
    DeviceArray<Feature> features;
    DeviceArray<int> last_id;
  };

  struct StreamState {
    StreamMemory memory;
    /// Both of the frame before.
    Pyramid pyramid;
    Box region;
  };

  int most_cells() const { return kCellsForEachPoint * options_.max_points; }

  Pyramid build_pyramid(const ImageView& image) {
    const std::size_t bytes = Pyramid(nullptr, image.size, options_.levels, options_.window).bytes;
    const Pyramid pyramid(planes_.reserve(*queue_, bytes), image.size, options_.levels,
                          options_.window);
    mappers_->enqueue(MakeGrey{pyramid.levels[0].grid(), image, pyramid.levels[0]});
    for (int level = 1; level < pyramid.count; ++level) {
      const Plane& plane = pyramid.levels[level];
      mappers_->enqueue(Halve{plane.grid(), pyramid.levels[level - 1], plane});
    }
    return pyramid;
  }

  void track(Sample& sample, StreamState& state, NodeContext& context) {
    const ImageView& image = required_image(sample);
    const Pyramid pyramid = build_pyramid(image);
    const ToSource to_source = ToSource::of(sample.region(), image.size);
    const PointRows rows{give_tensor<Point>(sample, results_[0], context, 0),
                         give_tensor<Point>(sample, results_[1], context, 1),
                         give_tensor<PointStatus>(sample, results_[2], context, 2),
                         give_tensor<float>(sample, results_[3], context, 3),
                         give_tensor<int>(sample, results_[4], context, 4)};
    const bool goes_on =
        state.pyramid.levels[0].size == image.size && state.region == sample.region();
    mappers_->enqueue(FollowPoints{.grid = {1, options_.max_points},
                                   .before = goes_on ? state.pyramid : Pyramid(),
                                   .now = pyramid,
                                   .side = options_.window,
                                   .max_residual = options_.max_residual,
                                   .features = state.memory.features.data(),
                                   .to_source = to_source,
                                   .rows = rows});

    const Seedbed bed{.cells = CornerGrid::over(image.size, most_cells(), ranks_.data()),
                      .features = state.memory.features.data(),
                      .rows = rows,
                      .row_count = options_.max_points,
                      .wanted = wanted_.data(),
                      .free_rows = free_rows_.data()};
    preparing_->enqueue(std::array{PrepareSeedbed{bed}});
    mappers_->enqueue(RankCorners{{image.size.height, image.size.width},
                                  pyramid.levels[0],
                                  bed.cells,
                                  options_.threshold,
                                  bed.wanted});
    seeding_->enqueue(
        std::array{SeedPoints{bed, to_source, chosen_.data(), state.memory.last_id.data(),
                              /*is_first=*/state.pyramid.count == 0}});

    std::swap(planes_, state.memory.planes);
    state.pyramid = pyramid;
    state.region = sample.region();
  }

  TrackPoints options_;
  std::vector<TensorSpec> results_;
  Queue* queue_ = nullptr;
  std::unique_ptr<Work> mappers_;
  std::unique_ptr<Teams<PrepareSeedbed>> preparing_;
  std::unique_ptr<Teams<SeedPoints>> seeding_;
  std::map<int, StreamState> streams_;
  /// Of streams that have ended. It stays for later ones, because freeing it would stall a GPU.
  std::vector<StreamMemory> spare_;

  /// The next pyramid's, which then changes places with its stream's.
  DeviceArray<std::uint8_t> planes_;
  DeviceArray<Rank> ranks_;
  DeviceArray<int> chosen_;
  DeviceArray<int> free_rows_;
  DeviceArray<int> wanted_;
};

}  // namespace

std::unique_ptr<Node> TrackPoints::make() const {
  return std::make_unique<TrackPointsNode>(*this);
}

}  // namespace zerohop::nodes
