# Added to environment.yml's environment when the CUDA part is built.
name: zerohop
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cuda-version=13.0
  - cuda-nvcc-impl
  - cuda-cudart-dev
  - cuda-cudart-static
  - cuda-driver-dev
  - cuda-nvrtc
  - cuda-nvtx-dev
  - libnvjpeg-dev
  - libcudnn-dev=9.17
