# The server that LanguageModel starts for a GGUF file. whisper.cpp and llama.cpp cannot share an environment.
name: zerohop-llama
channels:
  - conda-forge
  - nodefaults
dependencies:
  - llama.cpp=9222=cpu*
