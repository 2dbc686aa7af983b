#include "model/quantize/frames.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <numeric>
#include <span>

#include <fcntl.h>
#include <unistd.h>

#include "core/files.hpp"
#include "core/half.hpp"

namespace zerohop::quantize {
namespace {

std::filesystem::path temporary_folder() {
  const char* const folder = std::getenv("TMPDIR");
  return folder != nullptr && *folder != '\0' ? folder : "/tmp";
}

/// Repeats pread or pwrite until all of a slot is through. Gives `errno`, or 0.
template <class Call>
int transfer(const Call& call, int descriptor, std::span<Half> values, int slot) {
  const std::span<std::byte> bytes = std::as_writable_bytes(values);
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t count = call(descriptor, &bytes[done], bytes.size() - done,
                               static_cast<off_t>(slot * bytes.size() + done));
    if (count == 0 || (count < 0 && errno != EINTR)) {
      return count == 0 ? EIO : errno;
    }
    done += std::max<ssize_t>(count, 0);
  }
  return 0;
}

}  // namespace

std::vector<int> spread(int count, int wanted) {
  std::vector<int> places(std::min(count, wanted));
  for (std::int64_t index = 0; index < std::ssize(places); ++index) {
    places[index] = static_cast<int>((2 * index + 1) * count / (2 * std::ssize(places)));
  }
  return places;
}

// There is room for twice the frames wanted, so that halving any input's leaves enough.
Frames::Frames(const Shape& shape, int wanted)
    : shape_(shape), wanted_(wanted), folder_(temporary_folder()), free_slots_(2L * wanted) {
  std::iota(free_slots_.rbegin(), free_slots_.rend(), 0);
  std::string name = folder_ / "zerohop-frames-XXXXXX";
  descriptor_ = mkostemp(name.data(), O_CLOEXEC);
  if (descriptor_ < 0) {
    throw write_error(folder_, errno);
  }
  unlink(name.c_str());
}

Frames::~Frames() {
  close(descriptor_);
}

void Frames::start_input() {
  inputs_.emplace_back();
}

void Frames::add(const Tensor& frame) {
  std::vector<Half> values(shape_.elements());
  if (frame.type() == DataType::Float16) {
    std::copy_n(frame.data<Half>(), values.size(), values.begin());
  } else {
    std::ranges::transform(std::span(frame.data<float>(), values.size()), values.begin(),
                           [](float value) { return static_cast<Half>(value); });
  }
  if (const int failure = transfer(pwrite, descriptor_, values, free_slots_.back())) {
    throw write_error(folder_, failure);
  }
  inputs_.back().slots.push_back(free_slots_.back());
  free_slots_.pop_back();
  if (free_slots_.empty()) {
    thin_out(
        *std::ranges::max_element(inputs_, {}, [](auto& input) { return input.slots.size(); }));
  }
}

void Frames::thin_out(Input& input) {
  std::vector<int> kept;
  for (std::size_t index = 0; index < input.slots.size(); ++index) {
    (index % 2 == 0 ? kept : free_slots_).push_back(input.slots[index]);
  }
  input = {kept, 2 * input.interval};
}

void Frames::finish() {
  std::vector<int> shares(inputs_.size());
  for (int round = 0, left = wanted_; round < wanted_ && left > 0; ++round) {
    for (std::size_t index = 0; index < inputs_.size() && left > 0; ++index) {
      if (round < std::ssize(inputs_[index].slots)) {
        ++shares[index];
        --left;
      }
    }
  }
  for (std::size_t index = 0; index < inputs_.size(); ++index) {
    const std::vector<int>& slots = inputs_[index].slots;
    for (const int place : spread(static_cast<int>(slots.size()), shares[index])) {
      chosen_.push_back(slots[place]);
    }
  }
}

void Frames::read(int frame, const Tensor& batch, int item) const {
  std::vector<Half> values(shape_.elements());
  if (const int failure = transfer(pread, descriptor_, values, chosen_[frame])) {
    throw read_error(folder_, failure);
  }
  if (batch.type() == DataType::Float16) {
    std::ranges::copy(values, batch.data<Half>() + item * values.size());
  } else {
    std::ranges::copy(values, batch.data<float>() + item * values.size());
  }
}

}  // namespace zerohop::quantize
