zerohop_part(accuracy
  SOURCES
    average_precision.cpp
    coco_truth.cpp
    comparison.cpp
    pairing.cpp
    truth.cpp
    yolo_truth.cpp
  LIBRARIES nlohmann_json::nlohmann_json)
