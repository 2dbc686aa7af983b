# Each folder of src/ is a part. Parts are linked into libzerohop, and their GPU halves into
# libzerohop_cuda, which libzerohop loads when a GPU is first asked for.

add_library(zerohop SHARED)
add_library(zerohop::zerohop ALIAS zerohop)
target_include_directories(zerohop PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                          $<INSTALL_INTERFACE:include>)
# No release keeps the binary interface of another.
set_target_properties(zerohop PROPERTIES SOVERSION ${PROJECT_VERSION})
target_compile_features(zerohop PUBLIC cxx_std_20)
target_link_options(zerohop PRIVATE LINKER:--no-undefined LINKER:--as-needed)

# What code needs in order to use the private headers in src/.
add_library(zerohop_internals INTERFACE)
target_include_directories(zerohop_internals INTERFACE ${PROJECT_SOURCE_DIR}/include
                                                       ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(zerohop_internals INTERFACE fmt::fmt Threads::Threads)

if(ZEROHOP_CUDA)
  add_library(zerohop_cuda MODULE)
  target_link_libraries(zerohop_cuda PRIVATE zerohop)
  target_link_options(zerohop_cuda PRIVATE LINKER:--no-undefined LINKER:--as-needed)
endif()

# zerohop_part(NAME SOURCES ... [LIBRARIES ...] [PRECOMPILE ...]
#              [CUDA_SOURCES ...] [CUDA_LIBRARIES ...])
# defines the object libraries zerohop_NAME and zerohop_NAME_cuda.
function(zerohop_part name)
  cmake_parse_arguments(part "" "" "SOURCES;LIBRARIES;PRECOMPILE;CUDA_SOURCES;CUDA_LIBRARIES" ${ARGN})

  add_library(zerohop_${name} OBJECT ${part_SOURCES})
  target_link_libraries(zerohop_${name} PRIVATE zerohop_internals ${part_LIBRARIES})
  zerohop_precompile(zerohop_${name} fmt/format.h ${part_PRECOMPILE})
  target_link_libraries(zerohop PRIVATE zerohop_${name})

  if(ZEROHOP_CUDA AND part_CUDA_SOURCES)
    add_library(zerohop_${name}_cuda OBJECT ${part_CUDA_SOURCES})
    target_link_libraries(zerohop_${name}_cuda PRIVATE zerohop_internals CUDA::cudart_static
                                                       ${part_CUDA_LIBRARIES})
    target_link_libraries(zerohop_cuda PRIVATE zerohop_${name}_cuda)
  endif()
endfunction()
