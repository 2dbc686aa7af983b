find_package(LibArchive REQUIRED)
find_package(ONNX REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)

zerohop_part(model
  SOURCES
    archive.cpp
    families/detr.cpp
    families/end_to_end.cpp
    families/rtdetr.cpp
    families/semantic.cpp
    families/ssd.cpp
    families/superpoint.cpp
    families/training_config.cpp
    families/ultralytics.cpp
    families/whole_image.cpp
    families/yolov5.cpp
    families/yolov8.cpp
    families/yolox.cpp
    family.cpp
    family_table.cpp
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
    manifest_head.cpp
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
    recipe.cpp
    recipe_head.cpp
    resize/cell_tables.cpp
    resize/constants.cpp
    resize/layer_rules.cpp
    resize/ranking_rules.cpp
    resize/resize.cpp
    resize/shape_rules.cpp
    resize/step.cpp
    rewrite/cutting.cpp
    rewrite/draft.cpp
    rewrite/protos.cpp
    trial_inputs.cpp
  LIBRARIES LibArchive::LibArchive nlohmann_json::nlohmann_json ONNX::onnx_proto OpenSSL::Crypto
            protobuf::libprotobuf
  PRECOMPILE nlohmann/json.hpp onnx/onnx_pb.h)
