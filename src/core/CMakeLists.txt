pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
# libcurl is loaded when first needed, so only its headers are wanted here.
find_path(CURL_INCLUDE_DIR curl/curl.h REQUIRED)

zerohop_part(core
  SOURCES
    address.cpp
    buffer.cpp
    buffer_pool.cpp
    child_process.cpp
    class_names.cpp
    cpu_device.cpp
    details.cpp
    device.cpp
    device_context.cpp
    digest.cpp
    driver_turn.cpp
    error.cpp
    files.cpp
    gpu_sensors.cpp
    heap.cpp
    http.cpp
    image.cpp
    image_layout.cpp
    implementations.cpp
    json_field.cpp
    mask_runs.cpp
    names.cpp
    nearest_name.cpp
    nvidia_driver.cpp
    nvidia_libraries.cpp
    open_device.cpp
    queue.cpp
    recycled_memory.cpp
    sample.cpp
    shared_library.cpp
    tensor.cpp
    text_rows.cpp
    udp_socket.cpp
    version.cpp
    worker_pool.cpp
  LIBRARIES ${CMAKE_DL_LIBS} nlohmann_json::nlohmann_json PkgConfig::xxhash
  CUDA_SOURCES
    cuda/cuda_device.cpp
    cuda/cuda_support.cpp)
target_include_directories(zerohop_core SYSTEM PRIVATE ${CURL_INCLUDE_DIR})

set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS
                                                   ZEROHOP_VERSION="${PROJECT_VERSION}")
