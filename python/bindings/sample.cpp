#include <limits>

#include <nanobind/ndarray.h>

#include "bindings.hpp"
#include "data.hpp"
#include "gil.hpp"

namespace zerohop::python {
namespace {

using namespace nb::literals;
using Frame = Lent<Sample>;

template <class T>
using Numpy = nb::ndarray<nb::numpy, T>;

/// A new array, whose elements `fill` sets through a pointer. They start as `blank`.
template <class T, class Fill>
Numpy<T> make_array(std::initializer_list<std::size_t> shape, const Fill& fill, T blank = {}) {
  std::size_t count = 1;
  for (const std::size_t extent : shape) {
    count *= extent;
  }
  T* const elements = new T[count + 1];
  const nb::capsule owner(elements, [](void* own) noexcept { delete[] static_cast<T*>(own); });
  std::fill_n(elements, count, blank);
  fill(elements);
  return {elements, shape, owner};
}

template <class T>
Numpy<T> column(const Frame& frame, T Object::* member) {
  const std::span<const Object> objects = frame.objects();
  return make_array<T>({objects.size()},
                       [&](T* out) { std::ranges::transform(objects, out, member); });
}

Numpy<float> boxes_of(const Frame& frame) {
  const std::span<const Object> objects = frame.objects();
  return make_array<float>({objects.size(), 4}, [&](float* out) {
    for (const Object& object : objects) {
      const Box& box = object.box;
      out = std::ranges::copy(std::array{box.x1, box.y1, box.x2, box.y2}, out).out;
    }
  });
}

std::vector<std::string> labels_of(const Frame& frame) {
  std::vector<std::string> labels;
  for (const Object& object : frame.objects()) {
    labels.emplace_back(frame.label(object));
  }
  return labels;
}

void write_mask(const Mask& mask, bool* out) {
  const Image image = mask.image();
  const Channel& levels = image.view().channels[0];
  for (int y = 0; y < mask.size().height; ++y) {
    for (int x = 0; x < mask.size().width; ++x) {
      *out++ = levels.at(x, y) != 0;
    }
  }
}

std::optional<Numpy<bool>> masks_of(const Frame& frame) {
  const std::span<const Object> objects = frame.objects();
  if (std::ranges::none_of(
          objects, [&](const Object& one) { return frame.details(one).mask().has_value(); })) {
    return std::nullopt;
  }
  const std::size_t height = frame.size().height;
  const std::size_t width = frame.size().width;
  return make_array<bool>({objects.size(), height, width}, [&](bool* out) {
    for (const Object& object : objects) {
      if (const std::optional<Mask> mask = frame.details(object).mask()) {
        write_mask(*mask, out);
      }
      out += height * width;
    }
  });
}

std::vector<float> numbers_of(std::span<const Keypoint> keypoints) {
  std::vector<float> numbers;
  for (const Keypoint& point : keypoints) {
    numbers.insert(numbers.end(), {point.x, point.y, point.score});
  }
  return numbers;
}

std::vector<float> numbers_of(const std::optional<RotatedBox>& box) {
  return box ? std::vector{box->centre.x, box->centre.y, box->width, box->height, box->angle}
             : std::vector<float>();
}

/// A row for each object, of what `read` finds in its details, in groups of `group` numbers.
template <class Read>
std::optional<Numpy<float>> rows_of(const Frame& frame, std::size_t group, const Read& read) {
  std::vector<std::vector<float>> rows;
  std::size_t longest = 0;
  for (const Object& object : frame.objects()) {
    longest = std::max(longest, rows.emplace_back(read(frame.details(object))).size());
  }
  if (longest == 0) {
    return std::nullopt;
  }
  const auto fill = [&](float* out) {
    for (const std::vector<float>& row : rows) {
      std::ranges::copy(row, std::exchange(out, out + longest));
    }
  };
  constexpr float kMissing = std::numeric_limits<float>::quiet_NaN();
  return group == 1 ? make_array({rows.size(), longest}, fill, kMissing)
                    : make_array({rows.size(), longest / group, group}, fill, kMissing);
}

std::optional<Numpy<float>> array_of(const std::vector<float>& numbers, std::size_t columns) {
  if (numbers.empty()) {
    return std::nullopt;
  }
  const auto fill = [&](float* out) { std::ranges::copy(numbers, out); };
  return columns == 1 ? make_array<float>({numbers.size()}, fill)
                      : make_array<float>({numbers.size() / columns, columns}, fill);
}

std::vector<float> embedding_of(const Details& details) {
  return {details.embedding().begin(), details.embedding().end()};
}

/// Details look into their sample.
struct KeptDetails {
  Sample sample;
  Details details;
};

struct NamedScore {
  int class_id = 0;
  std::string label;
  float score = 0;
  int classifier = 0;
};

void bind_details(nb::module_& module) {
  bind_record<NamedScore>(
      module, "ClassScore", "One of a classifier's best classes.",
      field("class_id", &NamedScore::class_id), field("label", &NamedScore::label),
      field("score", &NamedScore::score),
      field("classifier", &NamedScore::classifier,
            "Counts, from 0, the classifiers that the frame has been through."));

  nb::class_<KeptDetails> type(module, "Details",
                               "What models found of one object, or of a whole frame, beyond a "
                               "box. Each is None unless some model gave it.");
  type.def_prop_ro(
      "mask",
      [](const KeptDetails& kept) -> std::optional<Numpy<bool>> {
        const std::optional<Mask> mask = kept.details.mask();
        if (!mask) {
          return std::nullopt;
        }
        const std::size_t height = mask->size().height;
        const std::size_t width = mask->size().width;
        return make_array<bool>({height, width}, [&](bool* out) { write_mask(*mask, out); });
      },
      nb::rv_policy::move, "(height, width), of the whole frame.");
  type.def_prop_ro(
      "mask_run_lengths",
      [](const KeptDetails& kept) {
        const std::optional<Mask> mask = kept.details.mask();
        return mask ? std::optional(mask->run_lengths()) : std::nullopt;
      },
      "The mask as COCO compresses it, which pycocotools calls `counts`.");
  type.def_prop_ro(
      "rotated_box",
      [](const KeptDetails& kept) { return array_of(numbers_of(kept.details.rotated_box()), 1); },
      nb::rv_policy::move,
      "The centre's x and y, the width, the height, and the angle in radians.");
  type.def_prop_ro(
      "keypoints",
      [](const KeptDetails& kept) { return array_of(numbers_of(kept.details.keypoints()), 3); },
      nb::rv_policy::move, "(points, 3): x, y and a score.");
  type.def_prop_ro(
      "descriptors",
      [](const KeptDetails& kept) {
        const std::size_t points = kept.details.keypoints().size();
        std::vector<float> numbers;
        for (std::size_t point = 0; point < points; ++point) {
          std::ranges::copy(kept.details.descriptor(point), std::back_inserter(numbers));
        }
        return array_of(numbers, numbers.size() / std::max<std::size_t>(points, 1));
      },
      nb::rv_policy::move, "(points, length), each of unit length.");
  type.def_prop_ro(
      "embedding", [](const KeptDetails& kept) { return array_of(embedding_of(kept.details), 1); },
      nb::rv_policy::move, "As the last embedder gave it.");
  type.def_prop_ro(
      "classes",
      [](const KeptDetails& kept) {
        std::vector<NamedScore> scores;
        for (const ClassScore& one : kept.details.classes()) {
          scores.push_back({one.class_id, std::string(one.label), one.score, one.classifier});
        }
        return scores;
      },
      "The five best of each classifier, best first.");
}

void add_envelope(nb::class_<Frame>& type) {
  type.def(
      "__init__",
      [](Frame* place, const Stream& stream, std::int64_t frame, double time, Size size) {
        new (place)
            Frame(Sample(std::make_shared<Stream>(stream), frame, time, size), NodeCall::current());
      },
      "stream"_a, "frame"_a, "time"_a, "size"_a = Size(),
      "For a source of your own. `stream` comes from NodeContext.add_stream.");
  type.def_prop_ro("stream", [](const Frame& frame) { return frame.stream(); }, "Its stream's ID.");
  type.def_prop_ro("stream_info", [](const Frame& frame) { return frame.stream_info(); });
  type.def_prop_ro(
      "source", [](const Frame& frame) { return frame.source(); },
      "The file or the address that it came from.");
  type.def_prop_ro(
      "frame", [](const Frame& frame) { return frame.frame(); },
      "Counted from 0 within the stream.");
  type.def_prop_ro(
      "time", [](const Frame& frame) { return frame.time(); },
      "Seconds from the stream's first frame.");
  type.def_prop_ro(
      "capture_time", [](const Frame& frame) { return seconds_since_1970(frame.capture_time()); },
      "For a camera's frame: when it was taken, as time.time() counts.");
  type.def_prop_ro(
      "age", [](const Frame& frame) { return frame.age(); },
      "The seconds since it entered the run.");
  type.def_prop_ro(
      "size", [](const Frame& frame) { return frame.size(); },
      "The width and height of the upright source image, in whose pixels all results are.");
  type.def_prop_ro(
      "attributes", [](const Frame& frame) { return frame.attributes(); },
      "A copy of what was attached to it.");
  type.def(
      "set_attribute",
      [](Frame& frame, const std::string& name, Attribute value) {
        frame.set_attribute(name, std::move(value));
      },
      "name"_a, "value"_a);
}

void add_data(nb::class_<Frame>& type) {
  type.def_prop_ro(
      "image",
      [](const Frame& frame) {
        return frame.image() ? std::optional(Lent(frame.image(), frame.call)) : std::nullopt;
      },
      "None unless it was asked for.");
  type.def(
      "set_image",
      [](Frame& frame, const AnyArray& image, std::optional<Box> region) {
        frame.set_image(image_from(image.source), region.value_or(frame.region()));
      },
      "image"_a, "region"_a = nb::none(), "Shares the array, so leave that as it is from now on.");
  type.def_prop_ro(
      "region", [](const Frame& frame) { return frame.region(); },
      "The rectangle of the source that `image` shows.");
  type.def(
      "crop", [](Frame& frame, Box region) { frame.crop(region); }, "region"_a,
      "Narrows the image to the pixels that cover a rectangle of the source.");
  type.def_prop_ro(
      "tensors", [](const Frame& frame) { return lent(frame.tensors(), frame.call); },
      "By name. Use `set_tensor` to change them.");
  type.def(
      "set_tensor",
      [](Frame& frame, const std::string& name, const std::optional<AnyArray>& array) {
        frame.set_tensor(name, array ? tensor_from(array->source) : Tensor());
      },
      "name"_a, "array"_a.none(),
      "Shares the array, so leave that as it is from now on. None removes the name.");
  type.def_prop_ro("packet", [](const Frame& frame) {
    return frame.packet() ? std::optional(frame.packet()) : std::nullopt;
  });
  type.def(
      "set_packet", [](Frame& frame, const Packet& packet) { frame.set_packet(packet); },
      "packet"_a);
}

void add_objects(nb::class_<Frame>& type) {
  constexpr auto kMove = nb::rv_policy::move;
  type.def_prop_rw(
      "objects",
      [](const Frame& frame) {
        return std::vector(frame.objects().begin(), frame.objects().end());
      },
      [](Frame& frame, const std::vector<Object>& objects) { frame.set_objects(objects); },
      "Assign a list to change them. Those that came from this frame keep their details.");
  type.def_prop_ro("boxes", boxes_of, kMove, "(objects, 4): x1, y1, x2 and y2, in pixels.");
  type.def_prop_ro(
      "scores", [](const Frame& frame) { return column(frame, &Object::score); }, kMove);
  type.def_prop_ro(
      "class_ids", [](const Frame& frame) { return column(frame, &Object::class_id); }, kMove);
  type.def_prop_ro(
      "track_ids", [](const Frame& frame) { return column(frame, &Object::track); }, kMove,
      "Counted from 1 within each stream. 0 means that an object is not tracked.");
  type.def_prop_ro(
      "predicted", [](const Frame& frame) { return column(frame, &Object::predicted); }, kMove,
      "True where the detector missed an object, and its box is the tracker's estimate.");
  type.def_prop_ro("labels", labels_of, "The name of each object's class, or an empty string.");
  type.def_prop_rw(
      "class_names", [](const Frame& frame) { return frame.labels() ? *frame.labels() : Labels(); },
      [](Frame& frame, const Labels& names) { frame.set_labels(std::make_shared<Labels>(names)); },
      "By class ID.");
  type.def_prop_ro(
      "events",
      [](const Frame& frame) { return std::vector(frame.events().begin(), frame.events().end()); },
      "What happened at this frame at the lines and zones.");
  type.def_prop_ro(
      "counts",
      [](const Frame& frame) { return std::vector(frame.counts().begin(), frame.counts().end()); },
      "Their totals after it.");
  type.def_prop_ro(
      "descriptions",
      [](const Frame& frame) {
        return std::vector(frame.descriptions().begin(), frame.descriptions().end());
      },
      "The answers that have come from a language model since the frame before.");
  type.def(
      "description",
      [](const Frame& frame, const Object& object) {
        return std::string(frame.description(object));
      },
      "of"_a, "What it has said of the object's track. Empty until then.");
}

void add_details(nb::class_<Frame>& type) {
  constexpr auto kMove = nb::rv_policy::move;
  type.def_prop_ro("masks", masks_of, kMove,
                   "(objects, height, width), or None if no object has one.");
  type.def_prop_ro(
      "keypoints",
      [](const Frame& frame) {
        return rows_of(frame, 3, [](const Details& one) { return numbers_of(one.keypoints()); });
      },
      kMove,
      "(objects, points, 3): x, y and a score. None if no object has any, and NaN for one that has "
      "none.");
  type.def_prop_ro(
      "rotated_boxes",
      [](const Frame& frame) {
        return rows_of(frame, 1, [](const Details& one) { return numbers_of(one.rotated_box()); });
      },
      kMove, "(objects, 5), as Details.rotated_box. None and NaN as for `keypoints`.");
  type.def_prop_ro(
      "embeddings", [](const Frame& frame) { return rows_of(frame, 1, embedding_of); }, kMove,
      "(objects, length). None and NaN as for `keypoints`.");
  type.def_prop_ro(
      "has_details",
      [](const Frame& frame) {
        const Details own = frame.details();
        return std::ranges::any_of(frame.objects(), &Object::details) || !own.keypoints().empty() ||
               !own.embedding().empty() || !own.classes().empty();
      },
      "Whether models found anything but boxes.");
  type.def(
      "details",
      [](const Frame& frame, const std::optional<Object>& object) {
        return KeptDetails{frame, object ? frame.details(*object) : frame.details()};
      },
      "of"_a = nb::none(), "Those of one of its objects, or else those of the whole frame.");
}

/// A method that the package's Python part carries out.
void delegate(nb::class_<Frame>& type, const char* name, const char* module, const char* function,
              const char* signature, const char* doc) {
  type.def(
      name, [=](nb::handle frame) { return nb::module_::import_(module).attr(function)(frame); },
      nb::sig(signature), doc);
}

void add_conversions(nb::class_<Frame>& type) {
  type.def("to_json", [](const Frame& frame) { return to_json(frame); }, "Its line of JSON Lines.");
  type.def(
      "to_jpeg",
      [](const Frame& frame) {
        // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): Python may change it.
        const Sample own = frame;
        const Buffer file = without_gil([&] { return to_jpeg(own); });
        return nb::bytes(file.data(), file.size());
      },
      "Its image with its objects, lines and zones drawn.");
  delegate(type, "to_supervision", "zerohop._supervision", "to_detections",
           "def to_supervision(self) -> typing.Any", "Its objects as a supervision.Detections.");
  delegate(type, "to_arrow", "zerohop._table", "to_arrow", "def to_arrow(self) -> typing.Any",
           "A pyarrow.Table with a row for each object. zerohop.to_arrow takes many frames.");
  delegate(type, "_repr_html_", "zerohop._notebook", "to_html", "def _repr_html_(self) -> str",
           "For notebooks.");
  delegate(type, "__repr__", "zerohop._notebook", "to_text", "def __repr__(self) -> str", "");
}

}  // namespace

void bind_sample(nb::module_& module) {
  bind_record<Stream>(
      module, "Stream", "One camera, video, image or folder of images within a run.",
      field("id", &Stream::id, "Counted from 0, across all the run's sources."),
      field("name", &Stream::name),
      field("source", &Stream::source, "Its path, or its address without its password."),
      field("fps", &Stream::fps, "The nominal rate."),
      field("expected_frames", &Stream::expected_frames, "0 when unknown."),
      field("device", &Stream::device, "The one that it stays on."),
      field("node", &Stream::node, "The source node that added it."),
      field("index", &Stream::index, "Its place among that node's streams."));
  bind_value<Object>(
      module, "Object", "One thing found in a frame.",
      field("box", &Object::box, "x1, y1, x2 and y2, in pixels of the upright source image.")
          .required(),
      field("score", &Object::score), field("class_id", &Object::class_id),
      field("track_id", &Object::track, "0 means that it is not tracked."),
      field("predicted", &Object::predicted, "Its box is the tracker's estimate."),
      field("details_key", &Object::details, "What Sample.details finds the rest by."));
  bind_details(module);

  nb::class_<Frame> type(module, "Sample",
                         "One frame, and what the nodes so far have added to it.");
  add_envelope(type);
  add_data(type);
  add_objects(type);
  add_details(type);
  add_conversions(type);
  type.def("__copy__", [](const Frame& frame) { return frame; }, "It shares all its data.");
}

}  // namespace zerohop::python
