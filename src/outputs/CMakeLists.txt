zerohop_part(outputs
  SOURCES
    mot_text.cpp
    result_formats.cpp
    stream_names.cpp
    text.cpp)
