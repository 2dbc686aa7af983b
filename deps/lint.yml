# The linters of ./dev lint.
name: zerohop-lint
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang-format=22.1
  - clang-tools=22.1
  - clang=22.1
  - shellcheck=0.11
  - biome=2.4
