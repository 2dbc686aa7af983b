find_package(ONNX REQUIRED)

add_library(nvml_stand_in MODULE nvml_stand_in.cpp)

zerohop_test(models
  SOURCES
    ../engine/model_builder.cpp
    ../engine/models.cpp
    ../engine/running.cpp
    benchmark_test.cpp
    calls_test.cpp
    details_test.cpp
    fragments_test.cpp
    inference_test.cpp
    toys.cpp
  LIBRARIES ONNX::onnx_proto protobuf::libprotobuf)
add_dependencies(models_test nvml_stand_in)

zerohop_test(quantize SOURCES quantize_test.cpp)
