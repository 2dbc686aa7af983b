# What ./dev package needs. This Python is also the one that gets a module of its own, since the
# stable ABI that nanobind needs begins with the next.
name: zerohop-package
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - nanobind=2.12
  - dlpack=1
  - pyelftools
  - pyproject-metadata
  - wheel
