find_package(LibArchive REQUIRED)

zerohop_part(model
  SOURCES
    archive.cpp
    detector.cpp
    family.cpp
    family_detr.cpp
    family_yolov8.cpp
    family_yolox.cpp
    labels.cpp
    manifest.cpp
    manifest_fit.cpp
    model_file.cpp
  LIBRARIES LibArchive::LibArchive nlohmann_json::nlohmann_json)
