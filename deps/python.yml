# What the Python module is built with. It uses the stable ABI, so it serves later Pythons too.
name: zerohop-python
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - nanobind=2.12
  - dlpack=1
  - numpy=2
  - pyelftools
