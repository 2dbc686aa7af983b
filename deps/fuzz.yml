# The compiler of ./dev fuzz, with libFuzzer and the sanitizers.
name: zerohop-fuzz
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clangxx=22.1
  - compiler-rt=22.1
  - llvm-tools=22.1
