// The nodes that change what a sample holds.

#include "bindings.hpp"
#include "builtin_node.hpp"

namespace zerohop::python {
namespace {

using namespace nodes;

constexpr const char* kWhichTensor = "The one to read. It may be left out where only one arrives.";
constexpr const char* kWhichOutput = "A name for the result, which otherwise replaces that tensor.";

void bind_object_nodes(nb::module_& module) {
  constexpr auto kOptions = &Track::options;
  bind_node<Track>(
      module, "Track", "Replaces each frame's objects with tracked ones.",
      field("weakest_score", kOptions, &TrackOptions::weakest_score,
            "Detections from this score up continue tracks, but start none."),
      field("max_tracks", kOptions, &TrackOptions::max_tracks,
            "Of one stream at a time, lost ones included."),
      field("max_lost_seconds", kOptions, &TrackOptions::max_lost_seconds,
            "How long an object may go unseen and still get its ID back."),
      field("max_predicted_seconds", kOptions, &TrackOptions::max_predicted_seconds,
            "How long an unseen object is still reported."),
      field("max_stray_speed", kOptions, &TrackOptions::max_stray_speed,
            "Leaves out objects that move against the scene, by so many of their sizes a second."));
  bind_node<Count>(module, "Count",
                   "Counts tracked objects at lines and in zones, and gives samples their events.",
                   field("lines", &Count::regions, &Regions::lines),
                   field("zones", &Count::regions, &Regions::zones),
                   field("debounce_seconds", &Count::debounce_seconds,
                         "How long an object must stay on the other side."),
                   field("lost_seconds", &Count::lost_seconds,
                         "An object that goes unseen for so long has left."));
}

void bind_image_nodes(nb::module_& module) {
  bind_node<Draw>(module, "Draw",
                  "Replaces each image with a copy that shows its objects, lines and zones.");
  bind_node<Blur>(
      module, "Blur", "Replaces each image with a copy in which some objects are coarse squares.",
      field("classes", &Blur::classes, "By name or number. Empty hides all.").of_classes());
  bind_node<Mosaic>(
      module, "Mosaic", "Tiles the images of all its streams into one stream of its own.",
      field("size", &Mosaic::size), field("max_fps", &Mosaic::max_fps, "For cameras."));
  bind_node<Resize>(module, "Resize", "Replaces each image with one of another size.",
                    field("size", &Resize::size, "The width and the height.").required(),
                    field("fit", &Resize::fit), field("interpolation", &Resize::interpolation),
                    field("padding", &Resize::padding, "The grey level of the bars."));
  bind_node<ColorConvert>(module, "ColorConvert", "Replaces each image with one of another format.",
                          field("format", &ColorConvert::format),
                          field("matrix", &ColorConvert::matrix, "For 'nv12' and 'i420'."),
                          field("full_range", &ColorConvert::full_range, "For those two."));
  bind_node<Normalize>(
      module, "Normalize",
      "Adds a tensor of each image: (level * scale - mean) / std, with levels from 0 to 255.",
      field("scale", &Normalize::scale), field("mean", &Normalize::mean),
      field("std", &Normalize::std), field("channels", &Normalize::channels),
      field("layout", &Normalize::layout), field("to", &Normalize::to),
      field("output", &Normalize::output, "The tensor's name."));
  bind_node<Encode>(module, "Encode", "Gives each frame a packet that holds its image.",
                    field("codec", &Encode::codec),
                    field("bit_rate", &Encode::bit_rate, "In bits a second."),
                    field("gop", &Encode::gop, "The most frames from one keyframe to the next."),
                    field("quality", &Encode::quality, "From 1 to 100, in place of a bit rate."));
  bind_node<Decode>(module, "Decode", "Gives each frame the image that its packet holds.",
                    field("mode", &Decode::mode),
                    field("max_size", &Decode::max_size, "Larger frames are dropped."));
}

template <class Step>
void bind_scaling_node(nb::module_& module, const char* name, const char* doc) {
  bind_node<Step>(
      module, name, doc,
      field("scale", &Step::scale, "One value, or one for each index of `axis`.").required(),
      field("zero_point", &Step::zero_point), field("axis", &Step::axis), field("to", &Step::to),
      field("tensor", &Step::tensor, kWhichTensor), field("output", &Step::output, kWhichOutput));
}

void bind_tensor_nodes(nb::module_& module) {
  bind_node<Cast>(module, "Cast", "Changes the type of a tensor's elements.",
                  field("to", &Cast::to), field("tensor", &Cast::tensor, kWhichTensor),
                  field("output", &Cast::output, kWhichOutput));
  bind_scaling_node<Quantize>(module, "Quantize",
                              "Turns floats into round(x / scale) + zero_point.");
  bind_scaling_node<Dequantize>(module, "Dequantize",
                                "Turns integers into (x - zero_point) * scale.");
  bind_node<ArgMax>(module, "ArgMax", "Gives the index of the greatest element along an axis.",
                    field("axis", &ArgMax::axis),
                    field("keep_axis", &ArgMax::keep_axis, "The axis stays, with an extent of 1."),
                    field("tensor", &ArgMax::tensor, kWhichTensor),
                    field("output", &ArgMax::output, kWhichOutput));
}

}  // namespace

void bind_data_nodes(nb::module_& module) {
  bind_object_nodes(module);
  bind_image_nodes(module);
  bind_tensor_nodes(module);
}

}  // namespace zerohop::python
