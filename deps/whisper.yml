# The server that Transcribe starts. whisper.cpp and llama.cpp cannot share an environment.
name: zerohop-whisper
channels:
  - conda-forge
  - nodefaults
dependencies:
  - whisper.cpp=1.8
