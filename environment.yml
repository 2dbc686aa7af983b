# Everything needed to build zerohop and run it on the CPU. ./dev installs it.
name: zerohop
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx_linux-64=13.4
  - sysroot_linux-64=2.28
  - cmake=4.3
  - ninja=1
  - ccache=4
  - pkg-config
  - ffmpeg=9.0.2=lgpl*
  - onnxruntime-cpp=1.24.2=*cpu
  - libopenvino-intel-cpu-plugin=2026.3
  - libopenvino-onnx-frontend=2026.3
  - libonnx=1.22
  - libjpeg-turbo=3
  - libhwy=1
  - freetype=2
  - harfbuzz=14
  - libraqm=0.11
  - fontconfig=2
  - font-ttf-opensans=3.003
  - font-ttf-noto
  - font-ttf-noto-cjk
  - libarchive=3.8=lgpl*
  - libcurl=8
  - openssl=3
  - cli11=2.6
  - nlohmann_json=3.12
  - fmt=12
  - xxhash=0.8
  - gtest=1.17
  - gmock=1.17
