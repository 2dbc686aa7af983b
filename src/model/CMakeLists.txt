find_package(LibArchive REQUIRED)
find_package(ONNX REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
# libcurl is loaded when first needed, so only its headers are wanted here.
find_path(CURL_INCLUDE_DIR curl/curl.h REQUIRED)

zerohop_part(model
  SOURCES
    archive.cpp
    detector.cpp
    family.cpp
    family_detr.cpp
    family_end_to_end.cpp
    family_rtdetr.cpp
    family_yolov5.cpp
    family_yolov8.cpp
    family_yolox.cpp
    hub/cache.cpp
    hub/checksum.cpp
    hub/client.cpp
    hub/environment.cpp
    hub/http.cpp
    hub/name.cpp
    hub/obvious_model.cpp
    labels.cpp
    loaded_model.cpp
    manifest.cpp
    manifest_fit.cpp
    model_file.cpp
    ports.cpp
    quantize/agreement.cpp
    quantize/calibration.cpp
    quantize/drift.cpp
    quantize/frames.cpp
    quantize/histogram.cpp
    quantize/layers.cpp
    quantize/prepare.cpp
    quantize/probe.cpp
    quantize/qdq.cpp
    quantize/quantizer.cpp
    quantize/work.cpp
    resize/cell_tables.cpp
    resize/constants.cpp
    resize/layer_rules.cpp
    resize/resize.cpp
    resize/shape_rules.cpp
    resize/step.cpp
    rewrite/draft.cpp
    rewrite/protos.cpp
    trial_inputs.cpp
  LIBRARIES LibArchive::LibArchive nlohmann_json::nlohmann_json ONNX::onnx_proto OpenSSL::Crypto
            protobuf::libprotobuf)
target_include_directories(zerohop_model SYSTEM PRIVATE ${CURL_INCLUDE_DIR})
