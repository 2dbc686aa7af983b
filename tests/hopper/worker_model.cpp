#include "hopper/worker_model.hpp"

#include <algorithm>
#include <deque>
#include <limits>
#include <numeric>
#include <random>

#include "engine/hopper/packing.hpp"
#include "engine/hopper/roles.hpp"
#include "hopper/turns.hpp"

namespace zerohop::testing {
namespace {

using namespace native::hopper;
using Bytes = std::vector<std::int8_t>;

constexpr int kRows = 64;
constexpr int kUnwritten = std::numeric_limits<int>::min();
constexpr std::int8_t kRubbish = 99;

/// Both the copy engine and the tensor cores exclusive-or bits 7 and up into bits 4 and up.
int swizzled(int address, int width) {
  return address ^ ((address >> 3) & (width - 16));
}

Bytes pack_weights(const ByteLayer& layer, const Schedule& schedule) {
  Bytes packed(std::size_t{kAtomBytes} * packed_atoms(schedule));
  for (int atom = 0; atom < packed_atoms(schedule); ++atom) {
    if (const int source = source_atom(schedule, atom); source != kNoAtom) {
      std::copy_n(&layer.weights.at(source * kAtomBytes), kAtomBytes, &packed[atom * kAtomBytes]);
    }
  }
  return packed;
}

struct Barrier {
  void arrive(int count) {
    missing -= count;
    require(missing >= 0, "a barrier got too many arrivals");
    if (missing == 0) {
      missing = expected;
      lap ^= 1;
    }
  }

  int expected;
  int missing = expected;
  int lap = 0;
};

/// What the threads of a worker share.
struct Worker {
  const ByteLayer& layer;
  const Schedule& schedule;
  const Bytes& packed;
  std::vector<int>& output;
  Turns turns;
  Bytes memory = Bytes(schedule.barrier_start, kRubbish);
  std::vector<Barrier> barriers;
};

class Thread {
 public:
  explicit Thread(Worker& worker) : worker_(worker), schedule_(worker.schedule) {}

  void wait(int barrier, int lap) {
    worker_.turns.pause_until([=, this] { return worker_.barriers.at(barrier).lap != lap; });
  }

  /// A team's warps all arrive.
  void arrive(int barrier) {
    worker_.barriers.at(barrier).arrive(kTeamWarps);
    worker_.turns.pause_until([] { return true; });
  }

  void copy_weights(int from, int to, int bytes, int barrier) {
    require(from + bytes <= std::ssize(worker_.packed), "weights were read past their end");
    start_copy({&worker_.packed[from], &worker_.packed[from] + bytes}, to, barrier);
  }

  void copy_patch(const Origin& origin, int to, int bytes, int barrier) {
    const native::Window& window = schedule_.problem.window;
    const int row_bytes = schedule_.variant.row_bytes;
    Bytes box(row_bytes * schedule_.patch_width * schedule_.patch_height * schedule_.tile_items);
    require(bytes == std::ssize(box), "a barrier expects other bytes than its copy brings");
    require(to % (8 * row_bytes) == 0, "a patch does not start where its swizzle does");
    for (int at = 0; at < bytes; ++at) {
      const int pixel = at / row_bytes;
      const int row = pixel / schedule_.patch_width;
      box.at(swizzled(to + at, row_bytes) - to) = input_at(
          {origin.byte + at % row_bytes, origin.x + pixel % schedule_.patch_width * window.x.stride,
           origin.y + row % schedule_.patch_height * window.y.stride,
           origin.item + row / schedule_.patch_height});
    }
    start_copy(std::move(box), to, barrier);
  }

  void prepare(int /*tile*/) {
    sums_.assign(schedule_.variant.size.blocks * kRows * schedule_.variant.size.filters, 0);
  }

  void start_step(int pixels, int weights, int products) {
    steps_.push_back({pixels, weights, products});
    steps_.back().sums = sums_of(steps_.back());
  }

  /// A step may read its operands at any time until it is awaited.
  template <std::size_t kLeft>
  void await_steps() {
    worker_.turns.pause_until([] { return true; });
    for (; steps_.size() > kLeft; steps_.pop_front()) {
      const Step& step = steps_.front();
      require(sums_of(step) == step.sums, "a slot changed under the tensor cores");
      std::ranges::transform(sums_, step.sums, sums_.begin(), std::plus());
    }
  }

  void finish(int tile) {
    const auto [filters, blocks] = schedule_.variant.size;
    for (int index = 0; index < blocks * kTeamWarps * 32; ++index) {
      for (int column = 0; column < filters; column += kBandFilters) {
        store_band(schedule_.corner_of(tile), index / (kTeamWarps * 32), index % (kTeamWarps * 32),
                   column);
      }
    }
  }

 private:
  struct Step {
    int pixels;
    int weights;
    int products;
    std::vector<int> sums;
  };

  std::int8_t input_at(const Origin& place) const {
    const Problem& problem = schedule_.problem;
    if (place.byte >= problem.depth_bytes || place.x < 0 || place.x >= problem.input_width ||
        place.y < 0 || place.y >= problem.input_height || place.item >= problem.batch) {
      return 0;
    }
    const int pixel = (place.item * problem.input_height + place.y) * problem.input_width + place.x;
    return worker_.layer.input.at(pixel * problem.depth_bytes + place.byte);
  }

  /// The slot holds rubbish until the copy lands, which may be at any later time.
  void start_copy(Bytes bytes, int to, int barrier) {
    require(to + std::ssize(bytes) <= std::ssize(worker_.memory), "a copy runs past the rings");
    std::fill_n(&worker_.memory[to], bytes.size(), kRubbish);
    worker_.turns.later([&worker = worker_, bytes = std::move(bytes), to, barrier] {
      std::ranges::copy(bytes, &worker.memory[to]);
      worker.barriers.at(barrier).arrive(1);
    });
  }

  /// The 32 bytes of each row that a descriptor names.
  Bytes read_matrix(std::uint32_t high, int atoms, int rows) const {
    const int width = 256 >> (high >> 30U);
    const int group_stride = static_cast<int>(high & 0x3FFFU) * 16;
    Bytes matrix(rows * kProductBytes);
    for (int at = 0; at < rows * kProductBytes; at += 16) {
      const int row = at / kProductBytes;
      const int address =
          atoms * 16 + row / 8 * group_stride + row % 8 * width + at % kProductBytes;
      std::copy_n(&worker_.memory.at(swizzled(address, width)), 16, &matrix[at]);
    }
    return matrix;
  }

  /// [block][row][column]
  std::vector<int> sums_of(const Step& step) const {
    const auto [filters, blocks] = schedule_.variant.size;
    std::vector<int> sums(sums_.size());
    for (int index = 0; index < step.products * blocks; ++index) {
      const int block = index % blocks;
      const int depth = index / blocks * (kProductBytes / kAtomBytes);
      const Bytes pixels = read_matrix(schedule_.pixel_rows,
                                       step.pixels + schedule_.block_shifts[block] + depth, kRows);
      const Bytes weights = read_matrix(schedule_.weight_rows, step.weights + depth, filters);
      for (int at = 0; at < kRows * filters; ++at) {
        const std::int8_t* const row = &pixels[at / filters * kProductBytes];
        sums[block * kRows * filters + at] +=
            std::inner_product(row, row + kProductBytes, &weights[at % filters * kProductBytes], 0);
      }
    }
    return sums;
  }

  /// The manual's layout of the sums among a warpgroup's registers.
  int register_of(int block, int thread, int index) const {
    const int row = thread / 32 * 16 + thread % 32 / 4 + index / 2 % 2 * 8;
    const int column = index / 4 * 8 + thread % 4 * 2 + index % 2;
    return sums_.at((block * kRows + row) * schedule_.variant.size.filters + column);
  }

  void store_band(const Corner& tile, int block, int thread, int column) {
    const Problem& problem = schedule_.problem;
    const int run = run_at(column, schedule_.variant.size.filters);
    for (int index = 0; index < 2 * run; ++index) {
      const Corner first = place_of(schedule_, tile, thread, block, index / run, column, run);
      if (is_in_output(problem, first)) {
        const int pixel = (first.item * problem.height + first.y) * problem.width + first.x;
        int& result = worker_.output.at(pixel * problem.filters + first.filter + index % run);
        require(result == kUnwritten, "a sum was stored twice");
        result = register_of(block, thread, sum_index(column, index % run, index / run));
      }
    }
  }

  Worker& worker_;
  const Schedule& schedule_;
  std::deque<Step> steps_;
  std::vector<int> sums_;
};

void run_worker(Worker& worker, int index) {
  const Schedule& schedule = worker.schedule;
  for (int barrier = 0; barrier < schedule.barriers; ++barrier) {
    worker.barriers.push_back({arrivals_at(barrier)});
  }
  std::vector<Thread> threads(4, Thread(worker));
  worker.turns.run({
      [&] { load_patches(schedule, index, threads[0]); },
      [&] { load_weights(schedule, index, threads[1]); },
      [&] { work_on_tiles(schedule, index, 0, threads[2]); },
      [&] { work_on_tiles(schedule, index, 1, threads[3]); },
  });
}

}  // namespace

std::vector<int> run_on_model(const ByteLayer& layer, const Schedule& schedule, unsigned seed) {
  const Problem& problem = layer.problem;
  require(schedule.shared_bytes() <= kSharedBytes, "the rings do not fit in shared memory");
  const Bytes packed = pack_weights(layer, schedule);
  std::vector<int> output(problem.batch * problem.height * problem.width * problem.filters,
                          kUnwritten);
  for (int index = 0; index < schedule.workers; ++index) {
    Worker worker{layer, schedule, packed, output, Turns(seed + index)};
    run_worker(worker, index);
  }
  require(std::ranges::count(output, kUnwritten) == 0, "a sum was never stored");
  return output;
}

}  // namespace zerohop::testing
