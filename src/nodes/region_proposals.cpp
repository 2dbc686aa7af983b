#include <algorithm>
#include <cmath>
#include <utility>

#include "core/device_array.hpp"
#include "core/options.hpp"
#include "kernels/map/mappers.hpp"
#include "kernels/proposals/proposal_jobs.hpp"
#include "nodes/tensor_step.hpp"
#include "runtime/node_types.hpp"
#include "runtime/stage_context.hpp"
#include "zerohop/tensor_nodes.hpp"

namespace zerohop::nodes {
namespace {

using namespace rpn;

constexpr std::int64_t kAny = Shape::kDynamic;
constexpr int kMostBoxes = 16384;

const Saveable<RegionProposals> kSaveable([](Fields& fields, RegionProposals& node) {
  fields.required("objectness", node.objectness);
  fields.required("deltas", node.deltas);
  fields.required("anchor_sizes", node.anchor_sizes);
  fields("aspect_ratios", node.aspect_ratios);
  fields.required("size", node.size);
  fields("picture_size", node.picture_size);
  fields("max_per_level", node.max_per_level);
  fields("max_proposals", node.max_proposals);
  fields("iou", node.iou);
  fields("min_score", node.min_score);
  fields("min_side", node.min_side);
});

void check(const RegionProposals& options) {
  const std::size_t levels = options.objectness.size();
  require_within<std::size_t>("the number of levels", levels, 1, 16);
  require_within("the number of tensors of deltas", options.deltas.size(), levels, levels);
  require_within("the number of lists of anchor sizes", options.anchor_sizes.size(), levels,
                 levels);
  require_within("the input's width", options.size.width, 1, 1 << 16);
  require_within("the input's height", options.size.height, 1, 1 << 16);
  const Size picture = options.picture_size.value_or(options.size);
  require_within("the picture's width", picture.width, 1, options.size.width);
  require_within("the picture's height", picture.height, 1, options.size.height);
  require_within("the most boxes of a level", options.max_per_level, 1, kMostBoxes);
  require_within("the most proposals", options.max_proposals, 1, kMostBoxes);
  require_within("the IoU", options.iou, 0.0F, 1.0F);
  require_within("the least score", options.min_score, 0.0F, 1.0F);
  require_within("the least side", options.min_side, 0.0F, 65536.0F);
}

struct Level {
  TensorSpec logits;
  TensorSpec deltas;
  std::array<Vector, kMostAnchors> reaches{};

  Level(const RegionProposals& options, std::size_t index) {
    const std::vector<float>& sizes = options.anchor_sizes[index];
    const std::int64_t anchors = std::ssize(sizes) * std::ssize(options.aspect_ratios);
    require_within<std::int64_t>("the number of a cell's anchors", anchors, 1, kMostAnchors);
    logits = {options.objectness[index], DataType::Float32, {1, anchors, kAny, kAny}};
    deltas = {options.deltas[index], DataType::Float32, {1, 4 * anchors, kAny, kAny}};
    std::size_t anchor = 0;
    for (const float ratio : options.aspect_ratios) {
      require_within("an aspect ratio", ratio, 0.001F, 1000.0F);
      for (const float size : sizes) {
        require_within("an anchor's size", size, 1.0F, 65536.0F);
        reaches[anchor++] = {std::rint(1 / std::sqrt(ratio) * size / 2),
                             std::rint(std::sqrt(ratio) * size / 2)};
      }
    }
  }

  void expect_deltas_beside(const Shape& given) {
    deltas.shape[2] = given[2];
    deltas.shape[3] = given[3];
  }
};

class RegionProposalsNode final : public Node {
 public:
  explicit RegionProposalsNode(const RegionProposals& options)
      : options_(options),
        boxes_{"proposals", DataType::Float32, {options.max_proposals, 4}},
        scores_{"proposal_scores", DataType::Float32, {options.max_proposals}} {
    check(options);
    for (std::size_t index = 0; index < options.objectness.size(); ++index) {
      levels_.emplace_back(options, index);
    }
  }

  Contract contract() const override {
    return {.name = "region proposals",
            .place = Place::Device,
            .gives_tensors = {boxes_, scores_, count_},
            .consumes_tensors = true};
  }

  void fit(std::span<const TensorSpec> arriving, Contract& contract) override {
    for (Level& level : levels_) {
      level.expect_deltas_beside(need_tensor(contract, arriving, level.logits));
      need_tensor(contract, arriving, level.deltas);
    }
  }

  void open(NodeContext& context) override {
    queue_ = &StageContext::of(context).queue();
    mappers_ = std::make_unique<Work>(*queue_);
    sorter_ = make_on<Sorter>(*queue_);
    suppressing_ = make_on<Teams<Suppress>>(*queue_);
    suppressions_.reserve(levels_.size());
    candidate_boxes_.reserve(*queue_, levels_.size() * options_.max_per_level);
    candidate_keys_.reserve(*queue_, levels_.size() * options_.max_per_level);
    overlaps_.reserve(*queue_, levels_.size() * Candidates{options_.max_per_level}.overlap_words());
  }

  void process(std::span<Sample> batch, NodeContext& context) override {
    for (Sample& sample : batch) {
      suppressions_.clear();
      Candidates next{0, candidate_boxes_.data(), candidate_keys_.data(), overlaps_.data()};
      for (Level& level : levels_) {
        const Candidates found = decode(sample, level, next);
        suppressions_.push_back({found});
        next = {0, found.boxes + found.count, found.keys + found.count,
                found.overlaps + found.overlap_words()};
      }
      suppressing_->enqueue(suppressions_);
      const int count = static_cast<int>(next.keys - candidate_keys_.data());
      mappers_->enqueue(ListProposals{{1, options_.max_proposals},
                                      sorter_->sort(candidate_keys_.data(), count, kDropped),
                                      candidate_boxes_.data(),
                                      give_tensor<Box>(sample, boxes_, context, 0),
                                      give_tensor<float>(sample, scores_, context, 1),
                                      give_tensor<int>(sample, count_, context, 2)});
      context.emit(std::move(sample));
    }
  }

 private:
  using Work = Mappers<RankAnchors, DecodeAnchors, FindOverlaps, ListProposals>;

  /// `into` says where the level's candidates go.
  Candidates decode(const Sample& sample, Level& level, Candidates into) {
    const Tensor& logits = tensor_like(sample, level.logits);
    const Shape& shape = logits.shape();
    level.expect_deltas_beside(shape);
    require_within<std::int64_t>("a level's height", shape[2], 1, options_.size.height);
    require_within<std::int64_t>("a level's width", shape[3], 1, options_.size.width);
    const Size cells{static_cast<int>(shape[3]), static_cast<int>(shape[2])};
    const int count = static_cast<int>(shape.elements());
    into.count = std::min(count, options_.max_per_level);

    std::uint32_t* const keys = anchor_keys_.reserve(*queue_, count);
    mappers_->enqueue(RankAnchors{{shape[1], shape[2] * shape[3]}, logits.data<float>(), keys});
    mappers_->enqueue(DecodeAnchors{
        .grid = {1, into.count},
        .ranked = sorter_->sort(keys, count, kDropped),
        .deltas = tensor_like(sample, level.deltas).data<float>(),
        .cells = cells,
        .stride = {options_.size.width / cells.width, options_.size.height / cells.height},
        .anchors = static_cast<int>(shape[1]),
        .reaches = level.reaches,
        .picture = whole(options_.picture_size.value_or(options_.size)),
        .min_side = options_.min_side,
        .min_score = options_.min_score,
        .candidates = into});
    mappers_->enqueue(FindOverlaps{{into.count, into.words()}, into, options_.iou});
    return into;
  }

  RegionProposals options_;
  std::vector<Level> levels_;
  TensorSpec boxes_;
  TensorSpec scores_;
  TensorSpec count_{"proposal_count", DataType::Int32, {1}};

  Queue* queue_ = nullptr;
  std::unique_ptr<Work> mappers_;
  std::unique_ptr<Sorter> sorter_;
  std::unique_ptr<Teams<Suppress>> suppressing_;
  std::vector<Suppress> suppressions_;
  DeviceArray<std::uint32_t> anchor_keys_;
  DeviceArray<Box> candidate_boxes_;
  DeviceArray<std::uint32_t> candidate_keys_;
  DeviceArray<std::uint32_t> overlaps_;
};

}  // namespace

std::unique_ptr<Node> RegionProposals::make() const {
  return std::make_unique<RegionProposalsNode>(*this);
}

}  // namespace zerohop::nodes
