# What the Python tests, the benchmarks, the demo's downloads and the Python linters need.
# Nothing here is linked into zerohop: this FFmpeg only makes and inspects the tests' files, and
# this OpenCV's C++ library only tests zerohop/opencv.hpp.
name: zerohop-test
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - pytest
  - numpy=2
  - onnx=1.21
  - onnxruntime=1.24.2=*cpu
  - py-opencv=4.13=headless*
  - pillow=12
  - pycocotools=2
  - pyyaml=6
  - ffmpeg=8=gpl*
  - huggingface_hub=1
  - ruff
  - mypy
  - jsonschema
  - paho-mqtt=2
  - openapi-spec-validator
  - prometheus_client
  - playwright-python
  - pytorch-cpu=2.10
  - torchvision=0.25=cpu*
  - gguf
  - safetensors
  - bubblewrap
  - psutil
