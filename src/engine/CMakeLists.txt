find_package(ONNX REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
# ONNX Runtime is loaded when first needed, so only its headers are wanted here.
find_path(ONNXRUNTIME_INCLUDE_DIR onnxruntime_cxx_api.h REQUIRED
          PATH_SUFFIXES onnxruntime onnxruntime/core/session)

zerohop_part(engine
  SOURCES
    digest.cpp
    external_data.cpp
    network.cpp
    onnx_file.cpp
    onnxruntime/networks.cpp
    onnxruntime/runner.cpp
    onnxruntime/session.cpp
  LIBRARIES ONNX::onnx_proto protobuf::libprotobuf PkgConfig::xxhash)
target_include_directories(zerohop_engine SYSTEM PRIVATE ${ONNXRUNTIME_INCLUDE_DIR})
