# What ./dev demo needs to export DETR, when its first choice of detector cannot be downloaded.
name: zerohop-export
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pytorch-cpu=2.10
  - transformers=5.17
  - timm=1
  - onnx=1.21
  - onnxscript=0.5
