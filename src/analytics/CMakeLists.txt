zerohop_part(analytics
  SOURCES
    line_counter.cpp
    region_checks.cpp
    region_counter.cpp
    stream_counter.cpp
    zone_counter.cpp)
