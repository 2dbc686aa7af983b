find_package(ONNX REQUIRED)

zerohop_test(engine
  SOURCES
    compiler_test.cpp
    model_builder.cpp
    models.cpp
    native_test.cpp
    onnx_file_test.cpp
    onnxruntime_test.cpp
    running.cpp
    tuning_test.cpp
  LIBRARIES ONNX::onnx_proto protobuf::libprotobuf)
