// The nodes that streams begin and end in.

#include "bindings.hpp"
#include "builtin_node.hpp"

namespace zerohop::python {
namespace {

using namespace nodes;

void bind_sources(nb::module_& module) {
  constexpr auto kLive = &VideoInput::live;
  bind_node<VideoInput>(
      module, "VideoInput",
      "Reads videos, images, folders of images and cameras, each as one stream.",
      field("sources", &VideoInput::sources,
            "Paths or addresses. '-' is standard input, and '0' the webcam."),
      field("decode", &VideoInput::decode, "'auto' takes the GPU's decoder where it can."),
      field("max_frames", &VideoInput::max_frames, "The most to read of each stream."),
      field("decoders", &VideoInput::decoders,
            "The most that share one file. None shares out the idle ones."),
      field("names", &VideoInput::names, "For the sources in turn."),
      field("realtime", kLive, &LiveOptions::realtime,
            "Plays files at their own rate, as stand-ins for cameras."),
      field("loop", kLive, &LiveOptions::loop, "Starts each file again at its end."),
      field("stays_open", kLive, &LiveOptions::stays_open,
            "Goes on with no stream, and waits for Run.add_stream."),
      field("transport", kLive, &LiveOptions::transport, "For RTSP."),
      field("trusts_any_certificate", kLive, &LiveOptions::trusts_any_certificate,
            "Of an https or rtsps server."),
      field("timeout_seconds", kLive, &LiveOptions::timeout_seconds,
            "A camera that is silent for so long is connected afresh."),
      field("max_lag_seconds", kLive, &LiveOptions::max_lag_seconds,
            "A frame that has waited for so long gives way to its stream's newest."));
  bind_node<Input>(
      module, "Input",
      "Takes what is given to Run.push: images, unless it declares tensors or packets.",
      field("streams", &Input::streams),
      field("fps", &Input::fps, "Spaces frames that are pushed without a time."),
      field("max_size", &Input::max_size, "Images may change their size up to this."),
      field("tensors", &Input::tensors, "Each push holds exactly these."),
      field("packets", &Input::packets, "Each push is a Packet, in the order of decoding."),
      field("on_device", &Input::on_device, "What is pushed is on its stream's device already."));
  bind_node<StillImage>(
      module, "StillImage", "Repeats a picture, as fast as the run takes it.",
      field("path", &StillImage::path).required(),
      field("fps", &StillImage::fps, "Spaces the frames' times."),
      field("frames", &StillImage::frames, "None goes on until the input is closed."));
  bind_node<DetectionInput>(
      module, "DetectionInput",
      "Reads MOTChallenge detections, as one stream with objects and no images.",
      field("path", &DetectionInput::path).required(),
      field("size", &DetectionInput::size, "Of the frames.").required(),
      field("fps", &DetectionInput::fps).required(),
      field("confidence", &DetectionInput::confidence,
            "Weaker ones reach only a tracker, and start no track."));
}

void bind_flow(nb::module_& module) {
  bind_node<VideoRate>(module, "VideoRate",
                       "Drops frames, by their times, to bring each stream down to a rate.",
                       field("max_fps", &VideoRate::max_fps).required());
  bind_node<Join>(
      module, "Join", "The one node that takes several inputs.",
      field("by", &Join::by, "'frame' and 'time' merge samples; the other two pass them on."),
      field("max_age", &Join::max_age, "For 'time': how many seconds older a partner may be."));
  bind_node<Output>(
      module, "Output", "Hands each sample to Run.pull, and to a loop over the run.",
      field("images", &Output::images,
            "A copy is yours to keep. A loan is the run's own buffer, on the host or in place."),
      field("tensors", &Output::tensors, "As for images."),
      field("max_loans", &Output::max_loans,
            "While you hold the loans of so many results, a pull raises resource.loans."));
}

void bind_writers(nb::module_& module) {
  bind_node<WriteResults>(module, "WriteResults", "Writes each frame's results as text.",
                          field("path", &WriteResults::path, "'-' is standard output.").required(),
                          field("format", &WriteResults::format),
                          field("append", &WriteResults::append,
                                "Keeps what the file holds. Not for COCO or subtitles."));
  bind_node<WriteLabels>(
      module, "WriteLabels", "Writes a YOLO label file for each frame.",
      field("folder", &WriteLabels::folder).required(),
      field("scores", &WriteLabels::scores, "Ends each row with the object's score."));
  bind_node<WriteCrops>(module, "WriteCrops", "Writes each object's part of the image as a JPEG.",
                        field("folder", &WriteCrops::folder).required(),
                        field("quality", &WriteCrops::quality));
  bind_node<WriteImages>(module, "WriteImages", "Writes each frame's image as a JPEG.",
                         field("folder", &WriteImages::folder).required(),
                         field("quality", &WriteImages::quality));
  bind_node<WriteVideo>(
      module, "WriteVideo", "Writes H.264 in MP4, with the input's sound.",
      field("path", &WriteVideo::path, "With several streams, out.mp4 becomes out-NAME.mp4.")
          .required());
  bind_node<WriteGstreamer>(
      module, "WriteGstreamer", "Feeds each stream's images into a GStreamer pipeline of its own.",
      field("launch", &WriteGstreamer::launch,
            "As for gst-launch-1.0, without a source. {name} stands for the stream's name.")
          .required());
  bind_node<WriteClips>(module, "WriteClips",
                        "Saves what VideoInput read around each event, without encoding it again.",
                        field("folder", &WriteClips::folder).required(),
                        field("seconds_before", &WriteClips::seconds_before),
                        field("seconds_after", &WriteClips::seconds_after));
  bind_node<PublishVideo>(
      module, "PublishVideo", "Sends each stream's packets, from an Encode node, over the network.",
      field("address", &PublishVideo::address, "rtsp://host/path or rtp://host:port.").required(),
      field("passthrough", &PublishVideo::passthrough,
            "Sends the packets that VideoInput read instead."),
      field("sdp", &PublishVideo::sdp, "For RTP: the file that tells a player what to expect."));
  bind_node<SendMessages>(
      module, "SendMessages",
      "Sends each frame's results and each event as JSON. It never holds the run up.",
      field("address", &SendMessages::address,
            "udp://host:port, mqtt://host/topic or kafka://host/topic.")
          .required(),
      field("results", &SendMessages::results), field("events", &SendMessages::events),
      field("buffer_bytes", &SendMessages::buffer_bytes,
            "What may wait of events, and as much again of results."));
}

}  // namespace

void bind_stream_nodes(nb::module_& module) {
  const nb::class_<BuiltinNode> base(module, "BuiltinNode",
                                     "The options of one of zerohop's own nodes.");
  bind_sources(module);
  module.def(
      "is_camera", [](const std::string& source) { return is_camera(source); }, nb::arg("source"),
      "Whether a source is an address, a V4L2 device or a GStreamer pipeline.");
  bind_flow(module);
  bind_writers(module);
}

}  // namespace zerohop::python
