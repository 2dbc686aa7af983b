#include "data.hpp"

#include <cstring>

#include "bindings.hpp"
#include "dlpack.hpp"

namespace zerohop::python {
namespace {

using namespace nb::literals;

Strided strided(const Lent<Tensor>& tensor) {
  return {tensor.buffer(), tensor.buffer().data(), tensor.type(),
          tensor.shape(),  tensor.strides(),       tensor.call};
}

/// From one of R, G and B to the next, in bytes; 0 unless the three make an array.
std::ptrdiff_t channel_stride(const ImageView& view) {
  const auto& [red, green, blue] = view.channels;
  const auto is_like_red = [&](const Channel& other) {
    return other.x_stride == red.x_stride && other.y_stride == red.y_stride &&
           other.x_shift + other.y_shift == 0;
  };
  const bool is_even = green.data - red.data == blue.data - green.data;
  return is_even && std::ranges::all_of(view.channels, is_like_red) ? green.data - red.data : 0;
}

std::string format_of(const Lent<Image>& image) {
  const ColorModel model = image.view().color.model;
  if (model == ColorModel::Rgb) {
    return channel_stride(image.view()) < 0 ? "bgr" : "rgb";
  }
  return model == ColorModel::Gray ? "gray" : "yuv";
}

Strided strided(const Lent<Image>& image) {
  const ImageView& view = image.view();
  const bool is_gray = view.color.model == ColorModel::Gray;
  const std::ptrdiff_t across_channels =
      view.color.model == ColorModel::Rgb ? channel_stride(view) : 0;
  const Channel& first = view.channels[across_channels < 0 ? 2 : 0];
  // PyTorch has no negative strides, which is how a rotated image is stored.
  if ((!is_gray && across_channels == 0) || std::min(first.x_stride, first.y_stride) < 0) {
    throw Error("misconfig.sample", "a YUV image, or one that is turned or mirrored, is no array",
                "put nodes.ColorConvert('rgb') before the node that gets it");
  }
  Strided array{image.buffer(),
                reinterpret_cast<std::byte*>(first.data),
                DataType::UInt8,
                {view.size.height, view.size.width},
                {first.y_stride, first.x_stride},
                image.call};
  if (!is_gray) {
    array.shape = {view.size.height, view.size.width, 3};
    array.strides = {first.y_stride, first.x_stride, std::abs(across_channels)};
  }
  return array;
}

nb::object to_numpy(nb::handle array, const Buffer& buffer) {
  if (!buffer.host_readable()) {
    throw Error("misconfig.sample", "NumPy cannot read data on " + to_string(buffer.device()),
                "use torch.from_dlpack or cupy.from_dlpack, or have the run deliver a copy");
  }
  return nb::module_::import_("numpy").attr("from_dlpack")(array);
}

/// What makes an Image or a Tensor an array to other libraries.
template <class Data>
void add_array_methods(nb::class_<Lent<Data>>& type) {
  using Array = Lent<Data>;
  using Pair = std::optional<std::array<int, 2>>;
  type.def(
      "__dlpack__",
      [](const Array& array, std::optional<std::int64_t> stream, Pair max_version, Pair dl_device,
         std::optional<bool> copy) {
        return to_dlpack(strided(array), {stream, max_version, dl_device, copy});
      },
      nb::kw_only(), "stream"_a = nb::none(), "max_version"_a = nb::none(),
      "dl_device"_a = nb::none(), "copy"_a = nb::none());
  type.def(
      "__dlpack_device__",
      [](const Array& array) { return nb::tuple(nb::cast(dlpack_device(array.buffer()))); },
      nb::sig("def __dlpack_device__(self) -> tuple[int, int]"));
  type.def(
      "__array__",
      [](nb::pointer_and_handle<Array> array, nb::handle dtype, nb::handle copy) {
        const nb::object view = to_numpy(array.h, array.p->buffer());
        return nb::module_::import_("numpy").attr("asarray")(view, dtype, "copy"_a = copy);
      },
      "dtype"_a = nb::none(), "copy"_a = nb::none(),
      nb::sig("def __array__(self, dtype: typing.Any = None, copy: bool | None = None) -> "
              "numpy.typing.NDArray[typing.Any]"));
  type.def(
      "numpy",
      [](nb::pointer_and_handle<Array> array) { return to_numpy(array.h, array.p->buffer()); },
      nb::sig("def numpy(self) -> numpy.typing.NDArray[typing.Any]"),
      "A view of its memory, which must be the host's. Inside a node it is read-only.");
  type.def_prop_ro("shape", [](const Array& array) { return strided(array).shape; });
  type.def_prop_ro(
      "device",
      [](const Array& array) {
        return array.buffer().host_readable() ? Device::cpu() : array.buffer().device();
      },
      "Where its memory is: 'cpu', or such as 'cuda:0'.");
  type.def_prop_ro(
      "address",
      [](const Array& array) { return reinterpret_cast<std::uintptr_t>(strided(array).first); },
      "Of its first element.");
}

void bind_tensor(nb::module_& module) {
  nb::class_<Lent<Tensor>> type(
      module, "Tensor",
      "A view of memory on the host or on a GPU. numpy.from_dlpack, torch.from_dlpack and "
      "cupy.from_dlpack share it, and keep it alive.");
  type.def(
      "__init__",
      [](Lent<Tensor>* place, const AnyArray& array) {
        new (place) Lent(tensor_from(array.source));
      },
      "array"_a, "Shares the array's memory.");
  type.def_prop_ro("dtype", [](const Lent<Tensor>& tensor) { return tensor.type(); });
  type.def_prop_ro(
      "strides", [](const Lent<Tensor>& tensor) { return tensor.strides(); }, "In elements.");
  type.def("__repr__", [](nb::handle tensor) {
    return nb::str("<zerohop.Tensor {0.dtype} {0.shape} on {0.device}>").format(tensor);
  });
  add_array_methods(type);
}

void bind_image(nb::module_& module) {
  nb::class_<Lent<Image>> type(
      module, "Image",
      "A view of pixels on the host or on a GPU. Unless it is YUV, it is an array of bytes like a "
      "Tensor: (height, width, 3), or (height, width) for grey.");
  type.def(
      "__init__",
      [](Lent<Image>* place, const AnyArray& array, Given<PixelFormat> format) {
        new (place) Lent(image_from(array.source, converted(format, "format")));
      },
      "array"_a, "format"_a = "rgb", "Shares the array's memory. OpenCV's arrays are 'bgr'.");
  type.def_prop_ro(
      "size", [](const Lent<Image>& image) { return image.size(); }, "Its width and height.");
  type.def_prop_ro("format", format_of, "'rgb', 'bgr', 'gray' or 'yuv'.");
  type.def("__repr__", [](nb::handle image) {
    return nb::str("<zerohop.Image {0.format} {0.size[0]}x{0.size[1]} on {0.device}>")
        .format(image);
  });
  add_array_methods(type);
}

void bind_packet(nb::module_& module) {
  nb::class_<Packet>(module, "Packet", "One encoded frame. H.264 and HEVC are in Annex B form.")
      .def(
          "__init__",
          [](Packet* place, const nb::bytes& data, Given<Codec> codec, bool is_keyframe) {
            const Buffer copy = Buffer::allocate(data.size());
            std::memcpy(copy.data(), data.data(), data.size());
            new (place) Packet{copy, converted(codec, "codec"), is_keyframe};
          },
          "data"_a, "codec"_a = "h264", "is_keyframe"_a = true)
      .def_prop_ro(
          "data",
          [](const Packet& packet) { return nb::bytes(packet.data.data(), packet.data.size()); })
      .def_ro("codec", &Packet::codec)
      .def_ro("is_keyframe", &Packet::is_keyframe,
              "It can be decoded without any packet before it.");
}

}  // namespace

Lent<Tensor> tensor_from(nb::handle array) {
  if (nb::isinstance<Lent<Tensor>>(array)) {
    return nb::cast<Lent<Tensor>>(array);
  }
  Strided given = from_dlpack(array);
  if (std::ranges::any_of(given.strides, [](std::int64_t stride) { return stride < 0; })) {
    throw Error("misconfig.tensor", "an array runs backwards", "pass a contiguous copy");
  }
  return Lent(Tensor(std::move(given.buffer), given.type, given.shape, given.strides), given.call);
}

Lent<Image> image_from(nb::handle array, PixelFormat format) {
  if (nb::isinstance<Lent<Image>>(array)) {
    return nb::cast<Lent<Image>>(array);
  }
  if (format == PixelFormat::Nv12 || format == PixelFormat::I420) {
    throw Error("misconfig.option", "an array cannot be taken for YUV",
                "use 'rgb', 'bgr' or 'gray'");
  }
  Strided given = from_dlpack(array);
  const Shape& shape = given.shape;
  const std::int64_t channels = shape.rank() == 2 ? 1 : (shape.rank() == 3 ? shape[2] : 0);
  const bool is_gray = channels == 1;
  const bool is_colour = (channels == 3 || channels == 4) && format != PixelFormat::Gray;
  if (given.type != DataType::UInt8 || !(is_gray || is_colour) ||
      std::max(shape[0], shape[1]) > std::numeric_limits<int>::max()) {
    throw Error("misconfig.tensor",
                "an array of " + std::string(to_string(given.type)) + " " + to_string(shape) +
                    " is no image",
                "give uint8 of (height, width, 3), or (height, width) for grey");
  }
  ImageView view{.size = {static_cast<int>(shape[1]), static_cast<int>(shape[0])},
                 .color = {is_gray ? ColorModel::Gray : ColorModel::Rgb}};
  for (int index = 0; index < (is_gray ? 1 : 3); ++index) {
    const int place = format == PixelFormat::Bgr ? 2 - index : index;
    view.channels[index] = {
        reinterpret_cast<std::uint8_t*>(given.first) + (is_gray ? 0 : place * given.strides[2]),
        given.strides[1], given.strides[0]};
  }
  return Lent(Image(std::move(given.buffer), view), given.call);
}

bool is_mapping(nb::handle object) {
  return nb::hasattr(object, "items");
}

Tensors tensors_from(nb::handle mapping) {
  Tensors tensors;
  for (const nb::handle item : mapping.attr("items")()) {
    const nb::object name = item[0];
    const nb::object array = item[1];
    tensors.emplace(converted(Given<std::string>{name}, "a tensor's name"), tensor_from(array));
  }
  return tensors;
}

LentTensors lent(const Tensors& tensors, const std::shared_ptr<NodeCall>& call) {
  LentTensors shown;
  for (const auto& [name, tensor] : tensors) {
    shown.emplace(name, Lent(tensor, call));
  }
  return shown;
}

void bind_data(nb::module_& module) {
  bind_tensor(module);
  bind_image(module);
  bind_packet(module);
  bind_value<TensorSpec>(module, "TensorSpec", "The name, type and shape of a tensor.",
                         field("name", &TensorSpec::name).required(),
                         field("dtype", &TensorSpec::type),
                         field("shape", &TensorSpec::shape,
                               "-1 is an extent that may vary. A node that gives a tensor may "
                               "leave it empty, for any."));
}

}  // namespace zerohop::python
