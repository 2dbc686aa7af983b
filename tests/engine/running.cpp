#include "engine/running.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>

#include "core/cpu_device.hpp"
#include "core/half.hpp"
#include "core/implementations.hpp"

namespace zerohop::testing {
namespace {

std::vector<std::int64_t> offsets_of_item(const Tensor& tensor, std::size_t item) {
  const native::Layout whole{tensor.shape(), tensor.strides()};
  return native::offsets_of(native::sliced(whole, 0, static_cast<std::int64_t>(item), 1));
}

Buffer download(Queue& queue, const Tensor& tensor) {
  Buffer host = Buffer::allocate(tensor.buffer().size());
  queue.copy(tensor.buffer(), host);
  queue.synchronize();
  return host;
}

float element_at(const Buffer& host, DataType type, std::int64_t offset) {
  switch (type) {
    case DataType::Float16:
      return static_cast<float>(host.as<Half>()[offset]);
    case DataType::Int64:
      return static_cast<float>(host.as<std::int64_t>()[offset]);
    case DataType::Int32:
      return static_cast<float>(host.as<std::int32_t>()[offset]);
    case DataType::Bool:
      return host.as<std::uint8_t>()[offset];
    default:
      return host.as<float>()[offset];
  }
}

}  // namespace

std::vector<Values> make_items(int count, const Shape& shape, float largest) {
  std::mt19937 random(7);
  std::vector<Values> items(count, Values(shape.elements()));
  for (Values& item : items) {
    std::ranges::generate(item, [&] { return static_cast<float>(random() % 257) / 256 * largest; });
  }
  return items;
}

std::vector<Result> run_items(Queue& queue, Network& network, const std::vector<Values>& items) {
  // The padding between the elements must be kept as it is.
  const Tensor& input = network.inputs().front();
  const Buffer staged = download(queue, input);
  for (std::size_t item = 0; item < items.size(); ++item) {
    auto value = items[item].begin();
    for (const std::int64_t offset : offsets_of_item(input, item)) {
      if (input.type() == DataType::Float16) {
        staged.as<Half>()[offset] = static_cast<Half>(*value++);
      } else {
        staged.as<float>()[offset] = *value++;
      }
    }
  }
  queue.copy(staged, input.buffer());
  network.enqueue(static_cast<int>(items.size()));

  std::vector<Result> results(items.size());
  for (const Tensor& output : network.outputs()) {
    const Buffer host = download(queue, output);
    for (std::size_t item = 0; item < items.size(); ++item) {
      Values& values = results[item].emplace_back();
      for (const std::int64_t offset : offsets_of_item(output, item)) {
        values.push_back(element_at(host, output.type(), offset));
      }
    }
  }
  return results;
}

std::vector<Result> reference_results(const std::shared_ptr<const OnnxFile>& file,
                                      const Shape& shape, const std::vector<Values>& items) {
  const auto device = open_cpu();
  const auto queue = device->make_queue(Priority::Normal);
  const OpenedNetwork opened = open_network(*queue, {file, Backend::OnnxRuntime, 1, {shape}});
  std::vector<Result> results;
  results.reserve(items.size());
  for (const Values& item : items) {
    results.push_back(run_items(*queue, *opened.network, {item}).front());
  }
  return results;
}

std::unique_ptr<native::NativeNetwork> open_native(Queue& queue, const OnnxFile& file,
                                                   const Shape& shape, int batch,
                                                   const std::filesystem::path& cache_folder) {
  const auto plan = std::make_shared<native::Plan>(native::compile(file, {&shape, 1}, batch));
  return make_on<native::NativeNetwork>(queue, {plan, file.hash, cache_folder});
}

double worst_error(const std::vector<Result>& actual, const std::vector<Result>& expected) {
  constexpr double kInfinite = std::numeric_limits<double>::infinity();
  double worst = 0;
  for (std::size_t item = 0; item < expected.size(); ++item) {
    for (std::size_t output = 0; output < expected[item].size(); ++output) {
      const Values& wanted = expected[item][output];
      const Values& found = actual.at(item).at(output);
      if (found.size() != wanted.size()) {
        return kInfinite;
      }
      const double energy = std::inner_product(wanted.begin(), wanted.end(), wanted.begin(), 1e-12);
      const double typical = std::sqrt(energy / static_cast<double>(wanted.size()));
      for (std::size_t at = 0; at < wanted.size(); ++at) {
        const double error = std::abs(found[at] - wanted[at]) / (std::abs(wanted[at]) + typical);
        worst = std::isnan(error) ? kInfinite : std::max(worst, error);
      }
    }
  }
  return worst;
}

}  // namespace zerohop::testing
