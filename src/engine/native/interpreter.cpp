#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstring>

#include "core/half.hpp"
#include "core/implementations.hpp"
#include "engine/native/native_network.hpp"

namespace zerohop::native {
namespace {

constexpr float kLowestHalf = -65504;

/// One item's operand, copied out in row-major order.
struct Array {
  Shape shape;
  std::vector<float> values;
};

/// Each call works out the row-major elements of a result of `shape`.
struct Evaluate {
  const std::vector<Array>& inputs;
  const Shape& shape;

  /// Calls `visit(from, to)` with the pixels of input and output that one tap of a window joins.
  template <class Visit>
  void for_each_pair(const Window& window, int tap, const Visit& visit) const {
    const Shape& image = inputs[0].shape;
    for (int y = 0; y < shape[2]; ++y) {
      const int row = window.y.source(y, tap / window.x.size);
      for (int x = 0; x < shape[3] && row >= 0 && row < image[2]; ++x) {
        const int column = window.x.source(x, tap % window.x.size);
        if (column >= 0 && column < image[3]) {
          visit(row * image[3] + column, y * shape[3] + x);
        }
      }
    }
  }

  const float* plane(std::int64_t channel) const {
    return &inputs[0].values[channel * inputs[0].shape[2] * inputs[0].shape[3]];
  }

  /// Calls `visit(first, stride)` for each line of the first input along `axis`, in order.
  template <class Visit>
  void for_each_line(int axis, const Visit& visit) const {
    const Layout layout = row_major(inputs[0].shape);
    for (const std::int64_t first : offsets_of(sliced(layout, axis, 0, 1))) {
      visit(first, layout.strides[axis]);
    }
  }

  std::vector<float> operator()(const Convolve& convolve) const {
    const std::int64_t pixels = shape[2] * shape[3];
    const std::int64_t depth = inputs[Convolve::Weights].shape[1];
    const float* weight = inputs[Convolve::Weights].values.data();
    std::vector<float> result(shape.elements());
    for (std::int64_t filter = 0; filter < shape[1]; ++filter) {
      float* sums = &result[filter * pixels];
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
    const std::vector<float>& biases = inputs[Convolve::Bias].values;
    for (std::size_t index = 0; index < result.size(); ++index) {
      const std::size_t filter = index / pixels;
      const float factor = std::ssize(biases) > shape[1] ? biases[shape[1] + filter] : 1;
      result[index] =
          activate(convolve.activation, std::fma(result[index], factor, biases[filter]));
      if (inputs.size() > Convolve::Residual) {
        result[index] += inputs[Convolve::Residual].values[index];
      }
      if (convolve.rectifies_sum) {
        result[index] = activate(Function::Relu, result[index]);
      }
    }
    return result;
  }

  std::vector<float> operator()(const MaxPool& pool) const {
    std::vector<float> result(shape.elements(), kLowestHalf);
    for (std::int64_t channel = 0; channel < shape[1]; ++channel) {
      float* largest = &result[channel * shape[2] * shape[3]];
      for (int tap = 0; tap < pool.window.taps(); ++tap) {
        for_each_pair(pool.window, tap, [&](auto from, auto to) {
          largest[to] = std::max(largest[to], plane(channel)[from]);
        });
      }
    }
    return result;
  }

  std::vector<float> operator()(const Upsample& /*upsample*/) const {
    const Shape& image = inputs[0].shape;
    std::vector<float> result;
    for (std::int64_t channel = 0; channel < shape[1]; ++channel) {
      for (std::int64_t y = 0; y < shape[2]; ++y) {
        const float* row = plane(channel) + y * image[2] / shape[2] * image[3];
        for (std::int64_t x = 0; x < shape[3]; ++x) {
          result.push_back(row[x * image[3] / shape[3]]);
        }
      }
    }
    return result;
  }

  std::vector<float> operator()(const Elementwise& elementwise) const {
    std::vector<float> result(shape.elements());
    std::ranges::transform(inputs.front().values, inputs.back().values, result.begin(),
                           [&](float a, float b) { return evaluate(elementwise.function, a, b); });
    return result;
  }

  std::vector<float> operator()(const Softmax& softmax) const {
    std::vector<float> result = inputs[0].values;
    for_each_line(softmax.axis, [&](std::int64_t first, std::int64_t stride) {
      const std::int64_t end = first + inputs[0].shape[softmax.axis] * stride;
      float largest = result[first];
      for (std::int64_t at = first; at < end; at += stride) {
        largest = std::max(largest, result[at]);
      }
      float total = 0;
      for (std::int64_t at = first; at < end; at += stride) {
        result[at] = std::exp(result[at] - largest);
        total += result[at];
      }
      for (std::int64_t at = first; at < end; at += stride) {
        result[at] /= total;
      }
    });
    return result;
  }

  std::vector<float> operator()(const Expectation& expectation) const {
    const std::vector<float> shares = (*this)(Softmax{expectation.axis});
    std::vector<float> result;
    for_each_line(expectation.axis, [&](std::int64_t at, std::int64_t stride) {
      float sum = 0;
      for (const float value : inputs[1].values) {
        sum += value * shares[at];
        at += stride;
      }
      result.push_back(sum);
    });
    return result;
  }

  std::vector<float> operator()(const MatMul& /*product*/) const {
    const std::int64_t rows = shape[shape.rank() - 2];
    const std::int64_t columns = shape[shape.rank() - 1];
    const std::int64_t depth = inputs[0].shape[shape.rank() - 1];
    std::vector<float> result(shape.elements());
    for (std::int64_t row = 0; row < shape.elements() / columns; ++row) {
      const float* right = &inputs[1].values[row / rows * depth * columns];
      for (std::int64_t inner = 0; inner < depth; ++inner) {
        const float left = inputs[0].values[row * depth + inner];
        for (std::int64_t column = 0; column < columns; ++column) {
          result[row * columns + column] += left * right[inner * columns + column];
        }
      }
    }
    return result;
  }
};

float read_element(const Format& format, const void* data, std::int64_t offset) {
  if (format.is_quantised()) {
    return format.coding.decode(static_cast<const std::int8_t*>(data)[offset]);
  }
  return format.type == DataType::Float16
             ? static_cast<float>(static_cast<const Half*>(data)[offset])
             : static_cast<const float*>(data)[offset];
}

void write_element(const Format& format, void* data, std::int64_t offset, float value) {
  if (format.is_quantised()) {
    static_cast<std::int8_t*>(data)[offset] = format.coding.encode(value);
  } else if (format.type == DataType::Float16) {
    static_cast<Half*>(data)[offset] = static_cast<Half>(value);
  } else {
    static_cast<float*>(data)[offset] = value;
  }
}

/// The plan's own memory, types and rounding, so that a fault in any pass shows in the result.
struct Machine {
  std::shared_ptr<const Plan> plan;
  Buffer arena;

  std::size_t start_of(const Storage& storage, int item) const {
    return storage.offset + item * storage.item_stride() * storage.element_bytes();
  }

  Array read(const View& view, int item, const Format& format) const {
    const Storage& storage = plan->storage_of(view);
    const std::byte* base = storage.is_constant ? plan->constants.data() : arena.data();
    const void* data = base + start_of(storage, item);
    Array array{view.layout.shape};
    for (const std::int64_t offset : offsets_of(view.layout)) {
      array.values.push_back(read_element(format, data, offset));
    }
    return array;
  }

  void write(const View& view, int item, const std::vector<float>& values) const {
    const Storage& storage = plan->storage_of(view);
    void* data = arena.data() + start_of(storage, item);
    auto value = values.begin();
    for (const std::int64_t offset : offsets_of(view.layout)) {
      write_element(storage.format, data, offset, *value++);
    }
  }

  void run(const Step& step, int count) const {
    for (int item = 0; item < count; ++item) {
      std::vector<Array> inputs;
      inputs.reserve(step.inputs.size());
      for (const View& view : step.inputs) {
        const bool as_bytes = inputs.size() == Convolve::Image && plan->multiplies_integers(step);
        inputs.push_back(
            read(view, item, as_bytes ? Format{DataType::Int8} : plan->storage_of(view).format));
      }
      const Evaluate evaluate{inputs, step.output.layout.shape};
      write(step.output, item, std::visit(evaluate, step.computation));
    }
  }

  /// Always takes the last step that is ready, which is as far from the listed order as a GPU may
  /// stray.
  void run(int count) const {
    std::vector<bool> done(plan->steps.size());
    const auto is_done = [&](int step) -> bool { return done[step]; };
    for (std::size_t round = 0; round < done.size(); ++round) {
      int next = static_cast<int>(done.size()) - 1;
      while (done[next] || !std::ranges::all_of(plan->steps[next].after, is_done)) {
        --next;
      }
      run(plan->steps[next], count);
      done[next] = true;
    }
  }
};

class Interpreter final : public NativeNetwork {
 public:
  Interpreter(Queue& queue, const Config& config)
      : queue_(queue),
        machine_{config.plan, queue.device().allocate(config.plan->arena_bytes, Purpose::Device)},
        inputs_(config.plan->tensors_in(machine_.arena, config.plan->inputs)),
        outputs_(config.plan->tensors_in(machine_.arena, config.plan->outputs)) {
    // Not a number in either type, which spreads from anything that is read before it is written.
    std::memset(machine_.arena.data(), 0xFF, machine_.arena.size());
    for (const Storage& storage : config.plan->storages) {
      if (storage.is_padded) {
        std::memset(machine_.arena.data() + storage.offset, 0, config.plan->bytes_of(storage));
      }
    }
  }

  std::span<const Tensor> inputs() const override { return inputs_; }
  std::span<const Tensor> outputs() const override { return outputs_; }
  const Plan& plan() const override { return *machine_.plan; }
  std::string detail() const override { return plan().precision() + ", interpreted"; }

  void enqueue(int count) override {
    queue_.submit([machine = machine_, count] { machine.run(count); });
  }

  std::vector<StepTime> time_steps() override {
    queue_.synchronize();
    std::vector<StepTime> times;
    for (const Step& step : plan().steps) {
      const auto start = std::chrono::steady_clock::now();
      machine_.run(step, plan().batch);
      const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
      times.push_back({"interpreter", taken.count()});
    }
    return times;
  }

 private:
  Queue& queue_;
  Machine machine_;
  std::vector<Tensor> inputs_;
  std::vector<Tensor> outputs_;
};

const Provide<NativeNetwork, Interpreter> kInterpreter(DeviceKind::Cpu);

}  // namespace
}  // namespace zerohop::native
