find_package(CLI11 REQUIRED)

foreach(program jpeg_rate network_rate track_rate)
  add_executable(${program} ${program}.cpp)
  target_link_libraries(${program} PRIVATE zerohop zerohop_internals CLI11::CLI11
                                           nlohmann_json::nlohmann_json)
  if(ZEROHOP_CUDA)
    add_dependencies(${program} zerohop_cuda)
  endif()
endforeach()

foreach(program run_cycles runtime_overhead)
  add_executable(${program} ${program}.cpp)
  target_link_libraries(${program} PRIVATE zerohop fmt::fmt)
endforeach()

add_executable(decode_rate decode_rate.cpp)
target_link_libraries(decode_rate PRIVATE CLI11::CLI11 fmt::fmt Threads::Threads)
zerohop_use_ffmpeg(decode_rate)
