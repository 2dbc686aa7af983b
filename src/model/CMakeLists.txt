zerohop_part(model
  SOURCES
    detector.cpp
    family.cpp
    family_detr.cpp
    family_yolov8.cpp
    family_yolox.cpp
    labels.cpp)
