zerohop_part(core
  SOURCES
    buffer.cpp
    cpu_device.cpp
    device_context.cpp
    error.cpp
    files.cpp
    implementations.cpp
    names.cpp
    open_device.cpp
    queue.cpp
    shared_library.cpp
    tensor.cpp
    worker_pool.cpp
  LIBRARIES ${CMAKE_DL_LIBS}
  CUDA_SOURCES
    cuda/cuda_device.cpp
    cuda/cuda_support.cpp)
