# The standard libraries that ./dev aarch64 compiles against. It uses the linters' Clang, which takes
# half the time of this GCC.
name: zerohop-aarch64
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx_linux-aarch64=14.3
  - sysroot_linux-aarch64=2.28
