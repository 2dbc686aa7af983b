#include "dlpack.hpp"

#include <dlpack/dlpack.h>

#include "fields.hpp"
#include "gil.hpp"

namespace zerohop::python {
namespace {

using namespace nb::literals;

/// A consumer that passes it sees to the order of work itself.
constexpr std::int64_t kNoStream = -1;

constexpr std::array<std::pair<DataType, DLDataTypeCode>, 8> kTypes{
    {{DataType::Bool, kDLBool},
     {DataType::UInt8, kDLUInt},
     {DataType::Int8, kDLInt},
     {DataType::Int32, kDLInt},
     {DataType::Int64, kDLInt},
     {DataType::Float16, kDLFloat},
     {DataType::Float32, kDLFloat},
     {DataType::Float64, kDLFloat}}};

/// The names of a capsule, before and after a consumer has taken what it holds.
template <class Managed>
constexpr std::array kCapsuleNames{"dltensor", "used_dltensor"};
template <>
constexpr std::array kCapsuleNames<DLManagedTensorVersioned>{"dltensor_versioned",
                                                             "used_dltensor_versioned"};

DLDataType to_dl(DataType type) {
  const auto code = std::ranges::find(kTypes, type, [](auto pair) { return pair.first; })->second;
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * size_of(type)), 1};
}

DataType from_dl(DLDataType given) {
  for (const auto& [type, code] : kTypes) {
    if (given.code == code && given.bits == 8 * size_of(type) && given.lanes == 1) {
      return type;
    }
  }
  throw Error("misconfig.tensor", "an array's elements are of a type that zerohop lacks",
              "convert it to bool, uint8, int8, int32, int64, float16, float32 or float64");
}

Memory memory_of(int device_type) {
  switch (device_type) {
    case kDLCPU:
      return Memory::Host;
    case kDLCUDAHost:
      return Memory::Pinned;
    case kDLCUDA:
    case kDLCUDAManaged:
      return Memory::Device;
    default:
      throw Error("misconfig.tensor", "an array is on a device that zerohop cannot use",
                  "move it to the CPU, or to an NVIDIA GPU");
  }
}

Strided describe(const DLTensor& tensor, const std::shared_ptr<void>& owner) {
  Strided array{.type = from_dl(tensor.dtype),
                .shape = Shape(std::span<const std::int64_t>(tensor.shape, tensor.ndim))};
  array.strides = array.shape;
  std::int64_t dense = 1;
  std::int64_t lowest = 0;
  std::int64_t highest = 0;
  for (int axis = tensor.ndim - 1; axis >= 0; dense *= array.shape[axis--]) {
    // The stride of an axis with one element means nothing, and producers differ in it.
    const bool is_stated = tensor.strides != nullptr && array.shape[axis] > 1;
    array.strides[axis] = is_stated ? tensor.strides[axis] : dense;
    const std::int64_t reach =
        std::max<std::int64_t>(array.shape[axis] - 1, 0) * array.strides[axis];
    (reach < 0 ? lowest : highest) += reach;
  }

  const auto element = static_cast<std::int64_t>(size_of(array.type));
  const bool is_empty = array.shape.elements() == 0;
  // An empty array may have no address, and a buffer without one is no buffer.
  array.first = is_empty ? static_cast<std::byte*>(owner.get())
                         : static_cast<std::byte*>(tensor.data) + tensor.byte_offset;
  const Memory memory = memory_of(tensor.device.device_type);
  array.buffer = {std::shared_ptr<void>(owner, array.first + (is_empty ? 0 : lowest * element)),
                  static_cast<std::size_t>(is_empty ? 0 : (highest - lowest + 1) * element), memory,
                  memory == Memory::Device ? Device::cuda(tensor.device.device_id) : Device::cpu()};
  return array;
}

template <class Managed>
Strided consume(nb::handle capsule) {
  auto* const managed =
      static_cast<Managed*>(PyCapsule_GetPointer(capsule.ptr(), kCapsuleNames<Managed>[0]));
  if (managed == nullptr || PyCapsule_SetName(capsule.ptr(), kCapsuleNames<Managed>[1]) != 0) {
    throw nb::python_error();
  }
  const std::shared_ptr<void> owner(managed, [](Managed* used) {
    if (used->deleter != nullptr) {
      release_later(
          [](void* same) { static_cast<Managed*>(same)->deleter(static_cast<Managed*>(same)); },
          used);
    }
  });
  return describe(managed->dl_tensor, owner);
}

nb::object ask_for_capsule(nb::handle array, nb::handle stream) {
  const nb::object make = array.attr("__dlpack__");
  try {
    return make("stream"_a = stream, "max_version"_a = nb::make_tuple(DLPACK_MAJOR_VERSION, 0));
  } catch (const nb::python_error& refusal) {
    if (!refusal.matches(PyExc_TypeError)) {
      throw;
    }
  }
  // A producer from before DLPack 1.0.
  return make("stream"_a = stream);
}

/// What a consumer holds.
template <class Managed>
struct Export {
  Managed managed{};
  Strided array;
  /// The consumer's, on a GPU.
  std::optional<StreamHandle> stream;

  static void release(Managed* used) {
    const std::unique_ptr<Export> own(static_cast<Export*>(used->manager_ctx));
    const std::shared_ptr<NodeCall>& call = own->array.call;
    // The run uses the memory again at once, and the consumer's work on it may only be enqueued. A
    // node's own stream is put behind that work when its call ends.
    if (own->stream && (!call || call->is_over())) {
      try {
        await_stream(own->array.buffer.device(), *own->stream);
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a failed GPU has no work left
      }
    }
  }

  static void release_if_unused(PyObject* capsule) {
    if (PyCapsule_IsValid(capsule, kCapsuleNames<Managed>[0]) != 0) {
      release(static_cast<Managed*>(PyCapsule_GetPointer(capsule, kCapsuleNames<Managed>[0])));
    }
  }
};

template <class Managed>
nb::object produce(const Strided& array, std::optional<StreamHandle> stream) {
  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): the device is set below.
  auto own = std::make_unique<Export<Managed>>(Managed{}, array, stream);
  const auto [type, index] = dlpack_device(array.buffer);
  Managed& managed = own->managed;
  managed.manager_ctx = own.get();
  managed.deleter = Export<Managed>::release;
  managed.dl_tensor = {.data = array.first,
                       .device = {static_cast<DLDeviceType>(type), index},
                       .ndim = array.shape.rank(),
                       .dtype = to_dl(array.type),
                       .shape = &own->array.shape[0],
                       .strides = &own->array.strides[0]};
  if constexpr (std::is_same_v<Managed, DLManagedTensorVersioned>) {
    managed.version = {DLPACK_MAJOR_VERSION, 0};
    managed.flags = array.call ? DLPACK_FLAG_BITMASK_READ_ONLY : 0;
  }
  nb::object capsule = nb::steal(
      PyCapsule_New(&managed, kCapsuleNames<Managed>[0], Export<Managed>::release_if_unused));
  if (!capsule.is_valid()) {
    throw nb::python_error();
  }
  std::ignore = own.release();
  return capsule;
}

}  // namespace

Strided from_dlpack(nb::handle array) {
  if (!nb::hasattr(array, "__dlpack__")) {
    throw bad_argument("an array", array, "give one of NumPy, PyTorch or CuPy");
  }
  const nb::object place = array.attr("__dlpack_device__")();
  const bool is_on_gpu = memory_of(nb::cast<int>(nb::int_(place[0]))) == Memory::Device;
  const Device gpu = Device::cuda(is_on_gpu ? nb::cast<int>(place[1]) : 0);
  const std::shared_ptr<NodeCall>& call = NodeCall::current();
  const bool is_ordered = is_on_gpu && call && call->works_on(gpu);

  const StreamHandle stream = is_ordered ? call->stream() : kLegacyDefaultStream;
  const nb::object capsule = ask_for_capsule(array, is_on_gpu ? nb::cast(stream) : nb::none());
  Strided strided = PyCapsule_IsValid(capsule.ptr(), kCapsuleNames<DLManagedTensor>[0]) != 0
                        ? consume<DLManagedTensor>(capsule)
                        : consume<DLManagedTensorVersioned>(capsule);
  if (is_ordered) {
    strided.call = call;
  } else if (is_on_gpu) {
    const WithoutGil released;
    await_stream(gpu, stream);
  }
  return strided;
}

nb::object to_dlpack(const Strided& array, const DlpackRequest& request) {
  if (request.copy.value_or(false) ||
      (request.device && *request.device != dlpack_device(array.buffer))) {
    throw nb::buffer_error("zerohop shares its memory where it lies; copy or move it afterwards");
  }
  std::optional<StreamHandle> stream;
  if (!array.buffer.host_readable() && request.stream != kNoStream) {
    // 0 is not allowed, and some consumers mean the default stream by it.
    stream = std::max<StreamHandle>(request.stream.value_or(0), kLegacyDefaultStream);
    if (array.call && array.call->works_on(array.buffer.device())) {
      array.call->share_with(*stream);
    }
  }
  return request.max_version && (*request.max_version)[0] >= DLPACK_MAJOR_VERSION
             ? produce<DLManagedTensorVersioned>(array, stream)
             : produce<DLManagedTensor>(array, stream);
}

std::array<int, 2> dlpack_device(const Buffer& buffer) {
  return buffer.host_readable() ? std::array<int, 2>{kDLCPU, 0}
                                : std::array<int, 2>{kDLCUDA, buffer.device().index};
}

}  // namespace zerohop::python
