zerohop_part(track
  SOURCES
    stream_table.cpp
    track_options.cpp
    tracker_cpu.cpp
  CUDA_SOURCES
    tracker_cuda.cu)
