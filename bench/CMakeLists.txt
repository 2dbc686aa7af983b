find_package(CLI11 REQUIRED)

add_executable(network_rate network_rate.cpp)
target_link_libraries(network_rate PRIVATE zerohop zerohop_internals CLI11::CLI11
                                           nlohmann_json::nlohmann_json)
if(ZEROHOP_CUDA)
  add_dependencies(network_rate zerohop_cuda)
endif()

add_executable(runtime_overhead runtime_overhead.cpp)
target_link_libraries(runtime_overhead PRIVATE zerohop fmt::fmt)

add_executable(decode_rate decode_rate.cpp)
target_link_libraries(decode_rate PRIVATE CLI11::CLI11 fmt::fmt Threads::Threads)
zerohop_use_ffmpeg(decode_rate)
