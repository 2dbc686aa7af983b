#include "engine/native/reference.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>

namespace zerohop::native {
namespace {

using Values = std::vector<double>;

constexpr double kLowestHalf = -65504;

Values spread(const Array& array, const Shape& shape) {
  return read_through(array.values, broadcast(row_major(array.shape), shape));
}

Values soften(Values line) {
  const double largest = std::ranges::max(line);
  std::ranges::transform(line, line.begin(), [&](double x) { return std::exp(x - largest); });
  const double total = std::accumulate(line.begin(), line.end(), 0.0);
  std::ranges::transform(line, line.begin(), [&](double share) { return share / total; });
  return line;
}

struct Evaluate {
  std::span<const Array> inputs;
  const Shape& shape;

  /// Calls `visit(from, to)` with the pixels of input and output that one tap of a window joins.
  template <class Visit>
  void for_each_pair(const Window& window, int tap, const Visit& visit) const {
    const Shape& image = inputs[0].shape;
    const std::int64_t stride = window.x.stride;
    const std::int64_t shift = window.x.source(0, tap % window.x.size);
    const std::int64_t first = divide_up(std::max<std::int64_t>(-shift, 0), stride);
    const std::int64_t end = std::min(shape[3], divide_up(image[3] - shift, stride));
    for (int y = 0; y < shape[2]; ++y) {
      if (const int row = window.y.source(y, tap / window.x.size); row >= 0 && row < image[2]) {
        for (std::int64_t x = first; x < end; ++x) {
          visit(row * image[3] + shift + x * stride, y * shape[3] + x);
        }
      }
    }
  }

  const double* plane(std::int64_t index) const {
    return &inputs[0].values[index * inputs[0].shape[2] * inputs[0].shape[3]];
  }

  /// `convert` turns each line of the first input along `axis` into that of the result.
  template <class Convert>
  Values map_lines(int axis, const Convert& convert) const {
    const Layout from = row_major(inputs[0].shape);
    const Layout to = row_major(shape);
    const std::vector<std::int64_t> sources = offsets_of(line_starts(from, axis));
    const std::vector<std::int64_t> targets = offsets_of(line_starts(to, axis));
    Values result(shape.elements());
    for (std::size_t index = 0; index < sources.size(); ++index) {
      const Layout line{{from.shape[axis]}, {from.strides[axis]}, sources[index]};
      const Values converted = convert(read_through(inputs[0].values, line));
      for (std::int64_t place = 0; place < shape[axis]; ++place) {
        result[targets[index] + place * to.strides[axis]] = converted[place];
      }
    }
    return result;
  }

  Values operator()(const Convolve& convolve) const {
    const std::int64_t pixels = shape[2] * shape[3];
    const std::int64_t depth = inputs[Convolve::Weights].shape[1];
    const double* weight = inputs[Convolve::Weights].values.data();
    Values result(shape.elements());
    for (std::int64_t filter = 0; filter < shape[1]; ++filter) {
      double* sums = &result[filter * pixels];
      const std::int64_t first = filter / (shape[1] / convolve.groups) * depth;
      for (std::int64_t channel = first; channel < first + depth; ++channel) {
        for (int tap = 0; tap < convolve.window.taps(); ++tap) {
          for_each_pair(convolve.window, tap,
                        [sums, image = plane(channel), factor = *weight++](auto from, auto to) {
                          sums[to] += factor * image[from];
                        });
        }
      }
    }
    const std::span<const double> biases = inputs[Convolve::Bias].values;
    for (std::size_t index = 0; index < result.size(); ++index) {
      const std::size_t filter = index / pixels;
      const double factor = std::ssize(biases) > shape[1] ? biases[shape[1] + filter] : 1;
      result[index] = activate(convolve.activation, result[index] * factor + biases[filter]);
      if (inputs.size() > Convolve::Residual) {
        result[index] += inputs[Convolve::Residual].values[index];
      }
      if (convolve.rectifies_sum) {
        result[index] = activate(Function::Relu, result[index]);
      }
    }
    return result;
  }

  Values operator()(const MaxPool& pool) const {
    Values result(shape.elements(), kLowestHalf);
    for (std::int64_t channel = 0; channel < shape[1]; ++channel) {
      double* largest = &result[channel * shape[2] * shape[3]];
      for (int tap = 0; tap < pool.window.taps(); ++tap) {
        for_each_pair(pool.window, tap, [&](auto from, auto to) {
          largest[to] = std::max(largest[to], plane(channel)[from]);
        });
      }
    }
    return result;
  }

  Values operator()(const Upsample& /*upsample*/) const {
    const Shape& image = inputs[0].shape;
    Values result;
    for (std::int64_t channel = 0; channel < shape[1]; ++channel) {
      for (std::int64_t y = 0; y < shape[2]; ++y) {
        const double* row = plane(channel) + y * image[2] / shape[2] * image[3];
        for (std::int64_t x = 0; x < shape[3]; ++x) {
          result.push_back(row[x * image[3] / shape[3]]);
        }
      }
    }
    return result;
  }

  Values operator()(const Resample& /*resample*/) const {
    const auto by_table = [](const Array& table) {
      return [&table](const Values& line) {
        Values sums(table.shape[0]);
        for (std::size_t tap = 0; tap < table.values.size() / 2; ++tap) {
          const auto place = static_cast<std::size_t>(table.values[2 * tap]);
          sums[tap / table.shape[1]] += line[place] * table.values[2 * tap + 1];
        }
        return sums;
      };
    };
    const Shape halfway = with_extent(inputs[Resample::Image].shape, 2, shape[2]);
    const Values rows = Evaluate{inputs, halfway}.map_lines(2, by_table(inputs[Resample::Rows]));
    const Array image{halfway, rows};
    return Evaluate{{&image, 1}, shape}.map_lines(3, by_table(inputs[Resample::Columns]));
  }

  Values operator()(const SampleGrid& sample) const {
    const auto height = static_cast<int>(inputs[SampleGrid::Image].shape[2]);
    const auto width = static_cast<int>(inputs[SampleGrid::Image].shape[3]);
    const std::int64_t points = shape[2] * shape[3];
    Values result(shape.elements());
    for (std::int64_t index = 0; index < shape.elements(); ++index) {
      const std::int64_t point = index / points / shape[1] * points + index % points;
      const double x = sample.place_of(inputs[SampleGrid::Grid].values[2 * point], width);
      const double y = sample.place_of(inputs[SampleGrid::Grid].values[2 * point + 1], height);
      for (int corner = 0; corner < 4; ++corner) {
        const int row = static_cast<int>(std::floor(y)) + corner / 2;
        const int column = static_cast<int>(std::floor(x)) + corner % 2;
        if (row >= 0 && row < height && column >= 0 && column < width) {
          result[index] += (1 - std::abs(y - row)) * (1 - std::abs(x - column)) *
                           plane(index / points)[row * width + column];
        }
      }
    }
    return result;
  }

  Values operator()(const Elementwise& elementwise) const {
    std::vector<Values> operands;
    for (const Array& input : inputs) {
      operands.push_back(spread(input, shape));
    }
    Values result(shape.elements());
    for (std::size_t index = 0; index < result.size(); ++index) {
      result[index] = evaluate(elementwise.function, operands.front()[index],
                               operands[operands.size() / 2][index], operands.back()[index]);
    }
    return result;
  }

  Values operator()(const Softmax& softmax) const { return map_lines(softmax.axis, soften); }

  Values operator()(const Expectation& expectation) const {
    return map_lines(expectation.axis, [&](const Values& line) {
      const Values shares = soften(line);
      return Values{
          std::inner_product(shares.begin(), shares.end(), inputs[1].values.begin(), 0.0)};
    });
  }

  Values operator()(const Reduce& reduce) const {
    return map_lines(reduce.axis, [&](const Values& line) {
      const int length = static_cast<int>(line.size());
      auto tally = Tally<double>::of_nothing(reduce.kind);
      for (int place = 0; place < length; ++place) {
        tally.add(reduce.kind, line[place], place);
      }
      return Values{tally.result(reduce.kind, length)};
    });
  }

  Values operator()(const Normalize& normalize) const {
    return map_lines(normalize.axis, [&](Values line) {
      const int length = static_cast<int>(line.size());
      if (normalize.kind == Normalize::Kind::Layer) {
        const double mean = std::accumulate(line.begin(), line.end(), 0.0) / length;
        std::ranges::transform(line, line.begin(), [&](double x) { return x - mean; });
      }
      const double divisor = normalize.divisor(
          std::inner_product(line.begin(), line.end(), line.begin(), 0.0), length);
      for (int place = 0; place < length; ++place) {
        line[place] = line[place] / divisor * inputs[Normalize::Gains].values[place] +
                      inputs[Normalize::Shifts].values[place];
      }
      return line;
    });
  }

  Values operator()(const Rank& rank) const {
    return map_lines(rank.axis, [](Values line) {
      std::vector<std::uint64_t> keys(line.size());
      for (unsigned place = 0; place < line.size(); ++place) {
        keys[place] = Rank::key_of(static_cast<float>(line[place]), place);
      }
      std::ranges::sort(keys, std::greater());
      std::ranges::transform(keys, line.begin(), Rank::place_of);
      return line;
    });
  }

  Values operator()(const Pick& pick) const {
    const Array& source = inputs[Pick::Values];
    const Shape strides = row_major(source.shape).strides;
    Values result = spread(inputs[Pick::Indices], shape);
    auto element = result.begin();
    for (const std::int64_t start : offsets_of({shape, with_extent(strides, pick.axis, 0)})) {
      const int place = Pick::place_of(*element, static_cast<int>(source.shape[pick.axis]));
      *element++ = source.values[start + place * strides[pick.axis]];
    }
    return result;
  }

  Values operator()(const MatMul& /*product*/) const {
    const int down = shape.rank() - 2;
    const std::int64_t columns = shape[down + 1];
    const std::int64_t depth = inputs[0].shape[inputs[0].shape.rank() - 1];
    const Values lefts = spread(inputs[0], with_extent(shape, down + 1, depth));
    const Values rights = spread(inputs[1], with_extent(shape, down, depth));
    Values result(shape.elements());
    for (std::int64_t row = 0; row * columns < shape.elements(); ++row) {
      const double* right = rights.data() + row / shape[down] * depth * columns;
      for (std::int64_t inner = 0; inner < depth; ++inner) {
        const double left = lefts[row * depth + inner];
        for (std::int64_t column = 0; column < columns; ++column) {
          result[row * columns + column] += left * right[inner * columns + column];
        }
      }
    }
    return result;
  }

  Values operator()(const Attend& attend) const {
    const int across = shape.rank() - 1;
    const Array& keys = inputs[Attend::Keys];
    Layout columns = row_major(keys.shape);
    std::swap(columns.shape[across - 1], columns.shape[across]);
    std::swap(columns.strides[across - 1], columns.strides[across]);
    Values scaled = read_through(keys.values, columns);
    std::ranges::transform(scaled, scaled.begin(), [&](double key) { return key * attend.scale; });

    const Shape table = with_extent(shape, across, columns.shape[across]);
    const Values scores = work_out(
        MatMul{}, std::array{inputs[Attend::Queries], Array{columns.shape, scaled}}, table);
    const Values shares = work_out(Softmax{across}, std::array{Array{table, scores}}, table);
    return work_out(MatMul{}, std::array{Array{table, shares}, inputs[Attend::Values]}, shape);
  }
};

}  // namespace

std::vector<double> work_out(const Computation& computation, std::span<const Array> inputs,
                             const Shape& shape) {
  return std::visit(Evaluate{inputs, shape}, computation);
}

std::vector<double> read_through(std::span<const double> elements, const Layout& layout) {
  if (layout.shape.rank() == 0) {
    return {elements[layout.offset]};
  }
  const int last = layout.shape.rank() - 1;
  std::vector<double> values(layout.shape.elements());
  auto value = values.begin();
  for (const std::int64_t start : offsets_of(line_starts(layout, last))) {
    for (std::int64_t place = 0; place < layout.shape[last]; ++place) {
      *value++ = elements[start + place * layout.strides[last]];
    }
  }
  return values;
}

}  // namespace zerohop::native
