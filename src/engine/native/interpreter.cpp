#include <algorithm>
#include <chrono>
#include <cstring>

#include "core/half.hpp"
#include "core/implementations.hpp"
#include "engine/native/native_network.hpp"
#include "engine/native/reference.hpp"

namespace zerohop::native {
namespace {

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
  } else if (format.type == DataType::Float32) {
    static_cast<float*>(data)[offset] = value;
  } else {
    write_integer(format.type, data, offset, value);
  }
}

/// The plan's own memory, types and rounding, so that a fault in any pass shows in the result.
struct Machine {
  std::shared_ptr<const Plan> plan;
  Buffer arena;

  std::size_t start_of(const Storage& storage, int item) const {
    return storage.offset + item * storage.item_stride() * storage.element_bytes();
  }

  std::vector<double> read(const View& view, int item, const Format& format) const {
    const Storage& storage = plan->storage_of(view);
    const std::byte* base = storage.is_constant ? plan->constants.data() : arena.data();
    const void* data = base + start_of(storage, item);
    std::vector<double> values;
    for (const std::int64_t offset : offsets_of(view.layout)) {
      values.push_back(read_element(format, data, offset));
    }
    return values;
  }

  void write(const View& view, int item, const std::vector<double>& values) const {
    const Storage& storage = plan->storage_of(view);
    void* data = arena.data() + start_of(storage, item);
    auto value = values.begin();
    for (const std::int64_t offset : offsets_of(view.layout)) {
      write_element(storage.format, data, offset, static_cast<float>(*value++));
    }
  }

  void run(const Step& step, int count) const {
    for (int item = 0; item < count; ++item) {
      std::vector<std::vector<double>> copies;
      std::vector<Array> inputs;
      for (const View& view : step.inputs) {
        const bool as_bytes = inputs.size() == Convolve::Image && plan->multiplies_integers(step);
        copies.push_back(
            read(view, item, as_bytes ? Format{DataType::Int8} : plan->storage_of(view).format));
        inputs.push_back({view.layout.shape, copies.back()});
      }
      write(step.output, item, work_out(step.computation, inputs, step.output.layout.shape));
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
