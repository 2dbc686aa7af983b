# Their headers alone: the libraries are loaded when first needed.
find_path(MOSQUITTO_HEADERS mosquitto.h REQUIRED)
find_path(KAFKA_HEADERS librdkafka/rdkafka.h REQUIRED)

zerohop_part(outputs
  SOURCES
    benchmark_report.cpp
    coco_syntax.cpp
    detail_syntax.cpp
    event_syntax.cpp
    health_syntax.cpp
    mask_outline.cpp
    messages/courier.cpp
    messages/kafka_link.cpp
    messages/mqtt_link.cpp
    messages/outgoing.cpp
    messages/udp_link.cpp
    mot_text.cpp
    result_formats.cpp
    stream_names.cpp
    text.cpp
    transcript_syntax.cpp
    yaml.cpp
    yolo_syntax.cpp
  LIBRARIES nlohmann_json::nlohmann_json)
target_include_directories(zerohop_outputs SYSTEM PRIVATE ${MOSQUITTO_HEADERS} ${KAFKA_HEADERS})
