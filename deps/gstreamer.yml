# What the optional GStreamer plug-in is built and tested with. These plug-ins cannot share an
# environment with the build's FFmpeg.
name: zerohop-gstreamer
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gst-plugins-base=1.28
  - gst-plugins-good=1.28
  # pkg-config wants the descriptions of what GLib was built with.
  - zlib
