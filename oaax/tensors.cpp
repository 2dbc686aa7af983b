#include "tensors.hpp"

#include <algorithm>
#include <cstdlib>
#include <new>
#include <string>
#include <vector>

#include "refusal.hpp"

namespace zerohop::oaax {
namespace {

int number_of(DataType type) {
  switch (type) {
    case DataType::Float32:
      return 1;
    case DataType::UInt8:
      return 2;
    case DataType::Int8:
      return 3;
    case DataType::Int32:
      return 6;
    case DataType::Int64:
      return 7;
    case DataType::Bool:
      return 9;
    case DataType::Float16:
      return 10;
    case DataType::Float64:
      return 11;
  }
  return 0;
}

void free_all(OaaxTensors* tensors) {
  for (const OaaxTensor& tensor : std::span(tensors->list, tensors->count)) {
    std::free(tensor.name);
    std::free(tensor.shape);
    std::free(tensor.data);
  }
  std::free(tensors->list);
  std::free(tensors);
}

/// Never null, even for no items.
template <class T>
T* allocate(std::size_t count) {
  void* const memory = std::malloc(std::max<std::size_t>(count, 1) * sizeof(T));
  if (memory == nullptr) {
    throw std::bad_alloc();
  }
  return static_cast<T*>(memory);
}

template <class T>
T* copy_of(const T* items, std::size_t count) {
  T* const copy = allocate<T>(count);
  std::copy_n(items, count, copy);
  return copy;
}

std::string names_of(std::span<const TensorSpec> specs) {
  std::string names;
  for (const TensorSpec& spec : specs) {
    names.append(names.empty() ? "" : "; ").append(to_string(spec));
  }
  return names;
}

}  // namespace

Request::Owner::~Owner() {
  if (is_ours) {
    free_all(given);
  }
}

Request::Request(OaaxTensors* given, std::span<const TensorSpec> inputs) {
  if (given == nullptr) {
    throw Refusal(OaaxInvalidArgument, "the request is null");
  }
  if (given->count != std::ssize(inputs) || given->list == nullptr) {
    throw Refusal(OaaxInvalidTensor, "the request has " + std::to_string(given->count) +
                                         " tensors, and the model takes " + names_of(inputs));
  }
  owner_->given = given;
  for (const OaaxTensor& tensor : std::span(given->list, given->count)) {
    const std::string name = tensor.name != nullptr ? tensor.name : "";
    const auto input = std::ranges::find(inputs, name, &TensorSpec::name);
    if (input == inputs.end() || tensors_.contains(name)) {
      throw Refusal(
          OaaxInvalidTensor,
          "the tensor '" + name + "' is unknown or repeated; the model takes " + names_of(inputs));
    }
    if (tensor.type != number_of(input->type)) {
      throw Refusal(OaaxTypeMismatch, "the tensor '" + name + "' is of type " +
                                          std::to_string(tensor.type) + ", and the model takes " +
                                          to_string(*input));
    }
    tensors_.emplace(name, borrow(tensor, input->type));
  }
}

Tensor Request::borrow(const OaaxTensor& tensor, DataType type) const {
  const auto unsound = [&](OaaxStatus status, const char* fault) {
    return Refusal(status, std::string("the tensor '") + tensor.name + "' " + fault);
  };
  if (tensor.rank < 0 || (tensor.rank > 0 && tensor.shape == nullptr)) {
    throw unsound(OaaxInvalidTensor, "has no shape");
  }
  if (tensor.rank > Shape::kMaxRank) {
    throw unsound(OaaxShapeMismatch, "has too many axes");
  }
  const std::vector<std::int64_t> extents(tensor.shape, tensor.shape + tensor.rank);
  std::size_t bytes = size_of(type);
  for (const std::int64_t extent : extents) {
    if (extent < 0 || __builtin_mul_overflow(bytes, extent, &bytes)) {
      throw unsound(OaaxInvalidTensor, "has a shape that none can have");
    }
  }
  if (tensor.bytes != bytes || (bytes > 0 && tensor.data == nullptr)) {
    throw unsound(OaaxInvalidTensor, "does not have the bytes that its shape and type call for");
  }
  const Buffer data = bytes > 0 ? Buffer({owner_, tensor.data}, bytes) : Buffer::allocate(0);
  return {data, type, Shape(extents)};
}

OaaxTensors* copy_for_host(int id, const Tensors& tensors, std::span<const TensorSpec> outputs) {
  std::unique_ptr<OaaxTensors, decltype(&free_all)> copy(
      new (allocate<OaaxTensors>(1)) OaaxTensors{id}, free_all);
  copy->list = allocate<OaaxTensor>(outputs.size());
  for (const TensorSpec& output : outputs) {
    const Tensor& tensor = tensors.at(output.name);
    const std::vector<int> extents(tensor.shape().begin(), tensor.shape().end());
    if (!std::ranges::equal(extents, tensor.shape())) {
      throw Refusal(OaaxInferenceError, "an extent of '" + output.name + "' does not fit an int");
    }
    OaaxTensor& own =
        copy->list[copy->count++] = {.type = number_of(tensor.type()),
                                     .rank = tensor.shape().rank(),
                                     .bytes = tensor.shape().elements() * size_of(tensor.type())};
    own.name = copy_of(output.name.c_str(), output.name.size() + 1);
    own.shape = copy_of(extents.data(), extents.size());
    own.data = copy_of(tensor.data<std::byte>(), own.bytes);
  }
  return copy.release();
}

}  // namespace zerohop::oaax
