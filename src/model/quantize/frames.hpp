#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "zerohop/tensor.hpp"

namespace zerohop::quantize {

/// `wanted` places among `count`, evenly spaced. All of them, if there are no more.
std::vector<int> spread(int count, int wanted);

/// Preprocessed frames, spread over inputs that are read once and whose lengths are not known.
/// They wait in a temporary file, as FP16, so memory does not grow with their number.
class Frames {
 public:
  /// `shape` is one frame's. There may be no more inputs than `wanted`.
  Frames(const Shape& shape, int wanted);
  ~Frames();
  Frames(const Frames&) = delete;
  Frames& operator=(const Frames&) = delete;

  void start_input();
  /// Whether to add this frame of the current input, counted from 0.
  bool wants(std::int64_t frame) const { return frame % inputs_.back().interval == 0; }
  void add(const Tensor& frame);
  /// Gives each input an equal share, and what a short one cannot fill to the others.
  void finish();

  // The rest are for after `finish`.

  int size() const { return static_cast<int>(chosen_.size()); }
  const Shape& shape() const { return shape_; }
  /// Into one item of a dense batch of Float32 or Float16.
  void read(int frame, const Tensor& batch, int item) const;

 private:
  struct Input {
    /// Of each frame that it holds, the place in the file.
    std::vector<int> slots;
    std::int64_t interval = 1;
  };

  void thin_out(Input& input);

  Shape shape_;
  int wanted_;
  std::filesystem::path folder_;
  int descriptor_ = -1;
  std::vector<Input> inputs_;
  std::vector<int> free_slots_;
  std::vector<int> chosen_;
};

}  // namespace zerohop::quantize
