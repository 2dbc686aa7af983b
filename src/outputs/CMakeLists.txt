zerohop_part(outputs
  SOURCES
    benchmark_report.cpp
    coco_syntax.cpp
    detail_syntax.cpp
    mask_outline.cpp
    mot_text.cpp
    result_formats.cpp
    stream_names.cpp
    text.cpp
    yaml.cpp
    yolo_syntax.cpp
  LIBRARIES nlohmann_json::nlohmann_json)
