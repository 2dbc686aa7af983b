#include <algorithm>
#include <vector>

#include "core/cpu_device.hpp"
#include "core/half.hpp"
#include "core/image_layout.hpp"
#include "core/implementations.hpp"
#include "core/worker_pool.hpp"
#include "kernels/preprocess/preprocessor.hpp"
#include "kernels/preprocess/rows.hpp"

namespace zerohop {
namespace {

/// Workers take turns at this many rows, so that each gets its share of the padding.
constexpr int kBandRows = 32;
/// More would take longer to wake than to do their share.
constexpr int kMostWorkers = 8;

/// Shrinking by an odd whole number, as from 1920 to 640, gives the last tap no weight.
Taps weighty_taps(int resized_index, int resized_extent, int source_extent, Filter filter) {
  Taps taps(resized_index, resized_extent, source_extent, filter);
  if (taps.end - taps.first > 1 && taps.weight(taps.end - 1) == 0) {
    --taps.end;
  }
  return taps;
}

float total_weight(const Taps& taps) {
  float total = 0;
  for (int index = taps.first; index < taps.end; ++index) {
    total += taps.weight(index);
  }
  return total;
}

/// The columns of a resized image that lie in the input.
struct Window {
  int first = 0;
  int count = 0;

  static Window of(const Placement& placement, int input_width) {
    return {std::max(-placement.left, 0), std::min(placement.size.width, input_width)};
  }

  friend bool operator==(const Window&, const Window&) = default;
};

/// `resample` for one channel, taken apart: source rows are blended, then columns are gathered.
class ChannelResizer {
 public:
  void prepare(const Channel& channel, Size source, Size resized, Window window, Filter filter) {
    const bool has_same_columns = source == source_ && resized == resized_ && window == window_ &&
                                  filter == filter_ && channel.x_stride == channel_.x_stride &&
                                  channel.x_shift == channel_.x_shift;
    channel_ = channel;
    if (has_same_columns) {
      return;
    }
    source_ = source;
    resized_ = resized;
    window_ = window;
    filter_ = filter;
    // Interleaved neighbours are blended along with the channel, which is cheaper than parting
    // them. A rotated or mirrored image's values are too far apart, and are collected first.
    const int columns = extent_of(channel, source).width;
    in_place_ = channel.x_stride > 0 && channel.x_stride <= 4;
    const int spacing = in_place_ ? static_cast<int>(channel.x_stride) : 1;
    span_ = (columns - 1) * spacing + 1;
    collected_.resize(in_place_ ? 0 : columns);
    blended_.resize(round_up(span_, rows::kPadding));
    build_columns(spacing);
  }

  int padded_width() const { return round_up(window_.count, rows::kPadding); }

  void resize_row(int y, float* out) {
    const Taps down = weighty_taps(y, resized_.height, source_.height, filter_);
    const float normaliser = 1 / total_weight(down);
    for (int row = down.first; row < down.end; ++row) {
      rows::weigh(source_row(row), span_, down.weight(row) * normaliser, row != down.first,
                  blended_.data());
    }
    rows::gather(blended_.data(), indices_.data(), weights_.data(), taps_, padded_width(), out);
  }

 private:
  void build_columns(int spacing) {
    const auto taps_of = [this](int x) {
      return weighty_taps(window_.first + x, resized_.width, source_.width, filter_);
    };
    taps_ = 0;
    for (int x = 0; x < window_.count; ++x) {
      taps_ = std::max(taps_, taps_of(x).end - taps_of(x).first);
    }
    indices_.assign(static_cast<std::size_t>(taps_) * padded_width(), 0);
    weights_.assign(indices_.size(), 0);
    for (int x = 0; x < window_.count; ++x) {
      const Taps across = taps_of(x);
      const float normaliser = 1 / total_weight(across);
      for (int column = across.first; column < across.end; ++column) {
        const int entry = (column - across.first) * padded_width() + x;
        indices_[entry] = (column >> channel_.x_shift) * spacing;
        weights_[entry] = across.weight(column) * normaliser;
      }
    }
  }

  const std::uint8_t* source_row(int y) {
    const std::uint8_t* const first = &channel_.at(0, y);
    if (in_place_) {
      return first;
    }
    for (int column = 0; column < span_; ++column) {
      collected_[column] = first[column * channel_.x_stride];
    }
    return collected_.data();
  }

  Channel channel_;
  Size source_;
  Size resized_;
  Window window_;
  Filter filter_ = Filter::Bilinear;
  bool in_place_ = true;
  int span_ = 0;
  int taps_ = 0;
  std::vector<std::uint8_t> collected_;
  std::vector<float> blended_;
  std::vector<std::int32_t> indices_;
  std::vector<float> weights_;
};

/// Fills one worker's bands of an item.
class BandFiller {
 public:
  explicit BandFiller(const Preprocessor::Config& config)
      : config_(config),
        size_{static_cast<int>(config.input.shape()[3]), static_cast<int>(config.input.shape()[2])},
        planes_(3 * round_up(size_.width, rows::kPadding)) {}

  template <class T>
  void fill(int item, const PreprocessJob& job, int turn, int turns) {
    const Placement& placement = job.placement;
    const Window window = Window::of(placement, size_.width);
    for (int channel = 0; channel < 3; ++channel) {
      resizers_[channel].prepare(job.source.view.channels[channel], job.source.view.size,
                                 placement.size, window, config_.format.filter);
    }
    const int plane_width = resizers_[0].padded_width();
    const Shape& strides = config_.input.strides();

    for (int y = 0; y < size_.height; ++y) {
      if (y / kBandRows % turns != turn) {
        continue;
      }
      const bool covered = placement.covers(placement.left, y);
      if (covered) {
        for (int channel = 0; channel < 3; ++channel) {
          resizers_[channel].resize_row(y - placement.top, &planes_[channel * plane_width]);
        }
        rows::finish(job.source.transform, config_.format, plane_width, planes_.data());
      }
      for (int channel = 0; channel < 3; ++channel) {
        T* const row =
            config_.input.data<T>() + item * strides[0] + channel * strides[1] + y * strides[2];
        const std::span<const float> values(&planes_[channel * plane_width],
                                            covered ? window.count : 0);
        store_row(row, channel, std::max(placement.left, 0), values);
      }
    }
  }

 private:
  /// Writes `values` from column `left`, and padding on both sides.
  template <class T>
  void store_row(T* row, int channel, int left, std::span<const float> values) const {
    const std::int64_t stride = config_.input.strides()[3];
    const auto padding = static_cast<T>(config_.format.normalised(channel, config_.format.padding));
    const int right = left + static_cast<int>(values.size());
    for (int x = 0; x < left; ++x) {
      row[x * stride] = padding;
    }
    for (int x = left; x < right; ++x) {
      row[x * stride] = static_cast<T>(values[x - left]);
    }
    for (int x = right; x < size_.width; ++x) {
      row[x * stride] = padding;
    }
  }

  Preprocessor::Config config_;
  Size size_;
  std::array<ChannelResizer, 3> resizers_;
  std::vector<float> planes_;
};

class CpuPreprocessor final : public Preprocessor {
 public:
  CpuPreprocessor(Queue& queue, const Config& config)
      : queue_(queue),
        is_half_(config.input.type() == DataType::Float16),
        pool_(std::min({available_cores(), kMostWorkers,
                        divide_up(static_cast<int>(config.input.shape()[2]), kBandRows)})),
        fillers_(pool_.size(), BandFiller(config)) {}

  void enqueue(std::span<const PreprocessJob> jobs) override {
    for (int item = 0; item < std::ssize(jobs); ++item) {
      queue_.submit([this, item, job = jobs[item]] { fill(item, job); });
    }
  }

 private:
  // Every filler sees every image, so its tables grow only when the images do.
  void fill(int item, const PreprocessJob& job) {
    pool_.for_each(pool_.size(), [&](int turn, int /*worker*/) {
      BandFiller& filler = fillers_[turn];
      is_half_ ? filler.fill<Half>(item, job, turn, pool_.size())
               : filler.fill<float>(item, job, turn, pool_.size());
    });
  }

  Queue& queue_;
  bool is_half_;
  WorkerPool pool_;
  std::vector<BandFiller> fillers_;
};

const Provide<Preprocessor, CpuPreprocessor> kProvided(DeviceKind::Cpu);

}  // namespace
}  // namespace zerohop
