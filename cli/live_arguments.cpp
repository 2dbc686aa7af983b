#include "live_arguments.hpp"

#include "options.hpp"

namespace zerohop::cli {
namespace {

template <class Target>
CLI::Option* add_value(CLI::App& command, const char* flag, Target& target, const char* value,
                       const char* help) {
  return command.add_option(flag, target, help)->allow_extra_args(false)->option_text(value);
}

CLI::Option* add_endpoint(CLI::App& command, const char* flag,
                          std::optional<server::Endpoint>& target, const char* help) {
  const auto set = [&target](const std::string& text) { target = server::Endpoint::parse(text); };
  return command.add_option_function<std::string>(flag, set, help)->option_text("HOST:PORT");
}

void put_in_group(const char* group, std::initializer_list<CLI::Option*> options) {
  for (CLI::Option* const option : options) {
    option->group(group);
  }
}

void add_network_outputs(CLI::App& command, WatchArguments& arguments) {
  CLI::Option* const serve_rtsp = command.add_flag(
      "--serve-rtsp", arguments.serves_rtsp, "Serve each stream at rtsp://127.0.0.1:8554/NAME");
  const auto set_size = [&arguments](const std::string& text) {
    arguments.mosaic_size = parse_size(text);
  };
  CLI::Option* const mosaic =
      command.add_flag("--mosaic", arguments.has_mosaic, "Tile all streams into one video");
  put_in_group(
      "LIVE OUTPUTS",
      {serve_rtsp,
       add_endpoint(command, "--rtsp-listen", arguments.rtsp_listen,
                    "Where --serve-rtsp listens instead")
           ->needs(serve_rtsp),
       command.add_flag("--passthrough", arguments.passes_video_through,
                        "Publish each input as it came, with nothing drawn"),
       add_value(command, "--bit-rate", arguments.bit_rate, "N",
                 "Bits a second of published video"),
       add_value(command, "--sdp", arguments.sdp, "stream.sdp", "Where -o rtp:// describes itself"),
       mosaic,
       command
           .add_option_function<std::string>("--mosaic-size", set_size, "The size of the mosaic")
           ->option_text("1920x1080")
           ->needs(mosaic),
       add_choice<Sending>(
           command, "--send", arguments.sending,
           {{"all", Sending::All}, {"events", Sending::Events}, {"results", Sending::Results}},
           "What goes to udp://, mqtt:// and kafka://")});
}

}  // namespace

void add_camera_options(CLI::App& command, LiveOptions& live) {
  put_in_group(
      "CAMERAS",
      {command.add_flag("--realtime", live.realtime, "Play files at their own rate, as cameras"),
       command.add_flag("--loop", live.loop, "Start each file again at its end"),
       add_choice<RtspTransport>(command, "--rtsp-transport", live.transport,
                                 {{"tcp", RtspTransport::Tcp}, {"udp", RtspTransport::Udp}},
                                 "How RTSP cameras send their video"),
       add_value(command, "--timeout", live.timeout_seconds, "5",
                 "The seconds of silence after which a camera is called afresh"),
       add_value(command, "--max-lag", live.max_lag_seconds, "0.25",
                 "The seconds after which a waiting frame gives way to a newer one"),
       command.add_flag("--insecure", live.trusts_any_certificate,
                        "Take any certificate from an https or rtsps camera")});
}

void add_watching_options(CLI::App& command, WatchArguments& arguments) {
  CLI::Option* const clips = add_value(command, "--clips", arguments.clips_folder, "DIR",
                                       "Save the video around each event, as it came");
  put_in_group(
      "LINES AND ZONES",
      {add_value(command, "--line", arguments.lines, "[NAME=]X,Y,X,Y[:CLASSES][@STREAM]",
                 "Count what crosses this line; in pixels, or in shares of the frame from 0 to 1"),
       add_value(command, "--zone", arguments.zones, "[NAME=]X,Y,X,Y,X,Y...[:CLASSES][@STREAM]",
                 "Count what is in this polygon, and for how long"),
       add_choice<Anchor>(command, "--anchor", arguments.anchor,
                          {{"bottom", Anchor::Bottom}, {"centre", Anchor::Centre}},
                          "The point of a box that counts"),
       add_value(command, "--events", arguments.events_file, "FILE.jsonl",
                 "Write a line for each event; - is standard output"),
       clips,
       add_value(command, "--clip-before", arguments.clips.seconds_before, "5",
                 "A clip's seconds before its event")
           ->needs(clips),
       add_value(command, "--clip-after", arguments.clips.seconds_after, "5",
                 "A clip's seconds after its event")
           ->needs(clips),
       add_value(command, "--blur", arguments.blurred, "A,B", "Hide these classes in the pictures")
           ->delimiter(',')});
  add_network_outputs(command, arguments);
}

void add_server_options(CLI::App& command, WatchArguments& arguments, bool is_serve) {
  constexpr const char* kGroup = "THE PAGE AND THE API";
  server::Options& options = arguments.server;
  put_in_group(
      kGroup,
      {command.add_flag("--show", arguments.shows, "Open the page in a browser"),
       add_endpoint(command, "--listen", arguments.listen,
                    is_serve ? "Where to listen; 127.0.0.1:8080" : "Where --show listens"),
       add_value(command, "--token", options.token, "TEXT",
                 "What others must give, for RTSP too; better set ZEROHOP_TOKEN"),
       add_value(command, "--allow-host", options.hosts, "NAME", "Another name that it goes by")});
  if (is_serve) {
    put_in_group(kGroup, {add_value(command, "--state", options.state, "DIR",
                                    "Keep the streams and regions there, for the next start"),
                          add_value(command, "--media-root", options.media_roots, "DIR",
                                    "A folder whose files may be added as streams")});
  }
}

}  // namespace zerohop::cli
