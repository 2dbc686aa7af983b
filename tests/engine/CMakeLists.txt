find_package(ONNX REQUIRED)

zerohop_test(engine
  SOURCES
    backend_choice_test.cpp
    backends_test.cpp
    compiler_test.cpp
    image_layers_test.cpp
    int8_test.cpp
    model_builder.cpp
    models.cpp
    native_test.cpp
    onnx_file_test.cpp
    openvino_test.cpp
    operators_test.cpp
    running.cpp
    transformer_test.cpp
    tuning_test.cpp
  LIBRARIES ONNX::onnx_proto protobuf::libprotobuf)
