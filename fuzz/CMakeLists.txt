# zerohop_fuzzer(NAME PART...) makes build-fuzz/fuzz/NAME_fuzzer of NAME_fuzzer.cpp and these parts.
# Other builds only compile the source, which keeps it from rotting.
function(zerohop_fuzzer name)
  set(target ${name}_fuzzer)
  if(ZEROHOP_SANITIZE MATCHES "fuzzer-no-link")
    list(TRANSFORM ARGN PREPEND zerohop_ OUTPUT_VARIABLE parts)
    add_executable(${target} ${target}.cpp)
    set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    target_link_libraries(${target} PRIVATE ${parts})
    target_link_options(${target} PRIVATE -fsanitize=fuzzer)
    add_dependencies(fuzzers ${target})
  else()
    add_library(${target} OBJECT ${target}.cpp)
    target_compile_options(${target} PRIVATE -O0)
  endif()
  target_link_libraries(${target} PRIVATE zerohop_internals)
endfunction()

find_package(LibArchive REQUIRED)
find_package(ONNX REQUIRED)
add_custom_target(fuzzers)

zerohop_fuzzer(manifest core engine model)
zerohop_fuzzer(onnx core engine model)
zerohop_fuzzer(package core engine model)

target_sources(onnx_fuzzer PRIVATE onnx_mutator.cpp)
target_link_libraries(onnx_fuzzer PRIVATE ONNX::onnx_proto protobuf::libprotobuf)
target_link_libraries(package_fuzzer PRIVATE LibArchive::LibArchive)
