# The header alone: its package's target would link TLS and compression, which are not used.
find_path(HTTPLIB_HEADERS httplib.h REQUIRED)
find_program(ZEROHOP_MEDIAMTX mediamtx DOC "Where --serve-rtsp looks when it is not on the PATH")

# The page and the API's description are built in, as strings.
file(GLOB assets CONFIGURE_DEPENDS page/* openapi.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${assets})
foreach(asset ${assets})
  cmake_path(GET asset FILENAME name)
  file(READ ${asset} text)
  string(APPEND entries "{\"${name}\", R\"asset(${text})asset\"},\n")
endforeach()
file(CONFIGURE OUTPUT assets.inc CONTENT "@entries@" @ONLY)

add_library(zerohop_server STATIC
  assets.cpp
  documents.cpp
  endpoint.cpp
  guard.cpp
  metrics.cpp
  monitor.cpp
  pictures.cpp
  routes.cpp
  rtsp_server.cpp
  server.cpp
  site.cpp
  state_file.cpp
  status.cpp)
target_include_directories(zerohop_server PUBLIC ${PROJECT_SOURCE_DIR}
                                          PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(zerohop_server SYSTEM PRIVATE ${HTTPLIB_HEADERS})
# Nothing here is hot, and the header-only libraries compile much faster this way.
target_compile_options(zerohop_server PRIVATE -O1)
target_link_libraries(zerohop_server PRIVATE zerohop fmt::fmt nlohmann_json::nlohmann_json
                                             Threads::Threads)
zerohop_precompile(zerohop_server fmt/format.h nlohmann/json.hpp)

set_source_files_properties(rtsp_server.cpp PROPERTIES
  COMPILE_DEFINITIONS ZEROHOP_MEDIAMTX="${ZEROHOP_MEDIAMTX}")
