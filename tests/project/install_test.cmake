# Installs the build, moves it, and builds and runs an example against it from outside the tree.

set(work ${BUILD}/tests/installed)
file(REMOVE_RECURSE ${work})

function(must)
  execute_process(COMMAND ${ARGN} OUTPUT_VARIABLE output COMMAND_ERROR_IS_FATAL ANY)
  set(output "${output}" PARENT_SCOPE)
endfunction()

must(${CMAKE_COMMAND} --install ${BUILD} --prefix ${work}/first)
file(RENAME ${work}/first ${work}/prefix)
must(${work}/prefix/bin/zerohop --version)

load_cache(${BUILD} READ_WITH_PREFIX used_
           CMAKE_CXX_COMPILER CMAKE_EXE_LINKER_FLAGS CMAKE_GENERATOR CMAKE_MAKE_PROGRAM)
file(COPY ${SOURCE}/examples DESTINATION ${work})
must(${CMAKE_COMMAND} -S ${work}/examples -B ${work}/build -G ${used_CMAKE_GENERATOR}
     -DCMAKE_PREFIX_PATH=${work}/prefix
     -DCMAKE_MAKE_PROGRAM=${used_CMAKE_MAKE_PROGRAM}
     -DCMAKE_CXX_COMPILER=${used_CMAKE_CXX_COMPILER}
     -DCMAKE_EXE_LINKER_FLAGS=${used_CMAKE_EXE_LINKER_FLAGS})
must(${CMAKE_COMMAND} --build ${work}/build --target push_frames)
must(${work}/build/push_frames)
if(NOT output STREQUAL "0 s: x = 5\n0.1 s: x = 20\n0.2 s: x = 35\n")
  message(FATAL_ERROR "push_frames printed:\n${output}")
endif()
