#pragma once

#include <optional>
#include <string>
#include <string_view>

// Cameras, and other streams that come in their own time.

namespace zerohop {

enum class RtspTransport { Tcp, Udp };

struct LiveOptions {
  /// Plays files at their own rate, as stand-ins for cameras: under overload they drop frames too.
  bool realtime = false;
  /// Starts each file again at its end. Its times and frame numbers go on rising.
  bool loop = false;
  /// The run goes on while it has no stream, and waits for Run::add_stream.
  bool stays_open = false;
  RtspTransport transport = RtspTransport::Tcp;
  /// Takes any certificate from an https or rtsps server.
  bool trusts_any_certificate = false;
  /// A camera that is silent for so long is connected afresh.
  double timeout_seconds = 5;
  /// A frame that has waited for so long gives way to its stream's newest.
  double max_lag_seconds = 0.25;
};

/// For Run::add_stream.
struct LiveStream {
  /// An address, a device or a file.
  std::string source;
  /// No other stream of the run may have it. When empty, one is made from the source.
  std::string name;
  /// Each replaces what the node's LiveOptions say.
  std::optional<RtspTransport> transport;
  std::optional<bool> loop;
};

/// Whether it starts with rtsp://, rtsps://, http:// or https://.
bool is_network_source(std::string_view source);
/// The V4L2 device that a source stands for, if any: `0` is /dev/video0, unless a file is named so.
std::optional<std::string> camera_device(std::string_view source);
/// What follows `gst:` in a source or an output, unless a file is named so.
std::optional<std::string> gstreamer_launch(std::string_view name);
/// Whether it is any of those.
bool is_camera(std::string_view source);

/// The text, with `***` in place of the password and the tokens of each address in it.
std::string without_passwords(std::string_view text);

}  // namespace zerohop
