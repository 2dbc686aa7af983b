find_package(ONNX REQUIRED)
# ONNX Runtime is loaded when first needed, so only its headers are wanted here.
find_path(ONNXRUNTIME_INCLUDE_DIR onnxruntime_cxx_api.h REQUIRED
          PATH_SUFFIXES onnxruntime onnxruntime/core/session)
if(ZEROHOP_CUDA)
  find_path(CUDNN_INCLUDE_DIR cudnn_graph.h REQUIRED)
  find_library(CUDNN_LIBRARY cudnn REQUIRED)
endif()

zerohop_part(engine
  SOURCES
    batching.cpp
    cpu_backends.cpp
    external_data.cpp
    native/attention_rule.cpp
    native/call.cpp
    native/constant_operators.cpp
    native/constants.cpp
    native/convolution_rules.cpp
    native/elementwise_operators.cpp
    native/folding.cpp
    native/fusion_rules.cpp
    native/graph.cpp
    native/import.cpp
    native/index_operators.cpp
    native/interpreter.cpp
    native/layout.cpp
    native/line_operators.cpp
    native/lower.cpp
    native/lower_convolution.cpp
    native/narrowing.cpp
    native/onnx_reader.cpp
    native/pack_arena.cpp
    native/pattern_rules.cpp
    native/plan.cpp
    native/plan_builder.cpp
    native/product_operators.cpp
    native/quantize_operators.cpp
    native/reference.cpp
    native/remove_copies.cpp
    native/rewrite.cpp
    native/sampling_operators.cpp
    native/shape_operators.cpp
    native/tuning_cache.cpp
    native/window_operators.cpp
    network.cpp
    node_order.cpp
    onnx_file.cpp
    onnxruntime/networks.cpp
    onnxruntime/profile.cpp
    onnxruntime/session.cpp
    onnxruntime/unbatched.cpp
    openvino/api.cpp
    openvino/compiled_model.cpp
    openvino/integer_kernels.cpp
    openvino/model_cache.cpp
    openvino/networks.cpp
    openvino/shutdown.cpp
    precision.cpp
    runner.cpp
    runner_network.cpp
    telemetry.cpp
    weights.cpp
  LIBRARIES ONNX::onnx_proto protobuf::libprotobuf nlohmann_json::nlohmann_json
  CUDA_SOURCES
    cuda/attention_kernel.cu
    cuda/convolution_kernel.cpp
    cuda/cuda_network.cpp
    cuda/cudnn.cpp
    cuda/cudnn_convolution.cpp
    cuda/cudnn_layer.cpp
    cuda/elementwise_kernel.cu
    cuda/image_kernels.cu
    cuda/index_kernels.cu
    cuda/line_kernels.cu
    cuda/matmul_kernel.cu
    cuda/narrow_kernel.cu
    cuda/sampling_kernels.cu
    cuda/stem_kernel.cu
    cuda/trial_kernels.cu
    cuda/trials.cpp
    cuda/tuner.cpp
  CUDA_LIBRARIES ${CUDNN_LIBRARY})
target_include_directories(zerohop_engine SYSTEM PRIVATE ${ONNXRUNTIME_INCLUDE_DIR})
if(ZEROHOP_CUDA)
  target_include_directories(zerohop_engine_cuda SYSTEM PRIVATE ${CUDNN_INCLUDE_DIR})
endif()

add_subdirectory(hopper)
