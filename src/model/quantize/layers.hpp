#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "model/rewrite/draft.hpp"

namespace zerohop::quantize {

/// A convolution that INT8 suits.
struct Layer {
  /// Its place in the draft's graph.
  int node = 0;
  std::string input;
  /// Initialisers. The second is empty if it has no bias.
  std::string weights;
  std::string bias;
};

/// For each input of some layers, the mean of each of its channels.
using Means = std::map<std::string, std::vector<double>>;

/// One way to turn those inputs into int8.
struct Rounding {
  /// What one step is worth.
  float scale = 1;
  Means means;
};

/// Layers whose inputs are parts or copies of each other. They share a scale, so that what makes
/// those inputs can write int8 once for them all.
struct Group {
  std::vector<Layer> layers;
  Means exact_means;
  /// The first has room for every value that was seen. Each later one gives up more of the rarest.
  std::array<Rounding, 3> roundings;
  std::size_t choice = 0;

  const Rounding& rounding() const { return roundings[choice]; }
};

/// In the graph's order, and not yet calibrated. Throws model.not_quantizable if there is none.
std::vector<Group> find_groups(const rewrite::Draft& draft);

}  // namespace zerohop::quantize
