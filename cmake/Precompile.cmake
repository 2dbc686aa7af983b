# zerohop_precompile(TARGET [HEADER...]) has the target's C++ sources share one parse of the
# standard library's heavier headers, and of those named. That is a third of a build.
function(zerohop_precompile target)
  get_target_property(sources ${target} SOURCES)
  list(LENGTH sources count)
  if(count LESS 4)
    return()
  endif()
  set(headers algorithm atomic chrono condition_variable filesystem functional map memory mutex
              optional ranges set span string thread variant vector ${ARGN})
  list(TRANSFORM headers REPLACE ".+" "$<$<COMPILE_LANGUAGE:CXX>:<\\0$<ANGLE-R>>")
  target_precompile_headers(${target} PRIVATE ${headers})
endfunction()
