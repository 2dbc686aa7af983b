find_package(CLI11 REQUIRED)

add_executable(zerohop_cli
  accuracy_arguments.cpp
  arguments.cpp
  ask_command.cpp
  bench_command.cpp
  browser.cpp
  choices.cpp
  doctor.cpp
  download_progress.cpp
  eval_command.cpp
  execution.cpp
  interrupt.cpp
  job.cpp
  job_arguments.cpp
  labels_file.cpp
  language_arguments.cpp
  live_arguments.cpp
  main.cpp
  model_arguments.cpp
  model_commands.cpp
  notices.cpp
  options.cpp
  quantize_command.cpp
  region_text.cpp
  summary.cpp
  summary_json.cpp
  tally.cpp
  terminal.cpp
  transcribe_command.cpp
  verify_command.cpp
  writers.cpp)
set_target_properties(zerohop_cli PROPERTIES OUTPUT_NAME zerohop)
# Nothing here is hot, and the header-only libraries compile much faster this way.
target_compile_options(zerohop_cli PRIVATE -O1)
target_link_libraries(zerohop_cli PRIVATE zerohop zerohop_server CLI11::CLI11 fmt::fmt
                                          nlohmann_json::nlohmann_json)
zerohop_precompile(zerohop_cli fmt/format.h nlohmann/json.hpp)
# Otherwise other libraries would call the server's copies of the standard library's templates.
target_link_options(zerohop_cli PRIVATE LINKER:--exclude-libs,ALL)
if(ZEROHOP_CUDA)
  add_dependencies(zerohop_cli zerohop_cuda)
endif()
if(TARGET zerohop_gstreamer)
  add_dependencies(zerohop_cli zerohop_gstreamer)
endif()
