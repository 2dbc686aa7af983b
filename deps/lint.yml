# The linters of ./dev lint.
name: zerohop-lint
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang-format=21.1
  - clang-tools=21.1
  - clang=21.1
  - shellcheck=0.11
