set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
list(PREPEND CMAKE_INSTALL_RPATH $ORIGIN/../lib)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

# Fused multiply-adds are written out where they are wanted. Left to the compilers, they would
# make the CPU and the GPU round the same formula differently.
set(zerohop_cxx_flags -Wall -Wextra -Wshadow -Wno-missing-field-initializers -ffp-contract=off
                      -fno-math-errno -fno-semantic-interposition)
set(zerohop_cuda_flags --fmad=false --expt-relaxed-constexpr)
if(ZEROHOP_WERROR)
  list(APPEND zerohop_cxx_flags -Werror)
  list(APPEND zerohop_cuda_flags --Werror=all-warnings)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${zerohop_cxx_flags}>"
                    "$<$<COMPILE_LANGUAGE:CUDA>:${zerohop_cuda_flags}>")

if(ZEROHOP_SANITIZE)
  add_compile_options(-fsanitize=${ZEROHOP_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer -g1 -O1)
  add_link_options(-fsanitize=${ZEROHOP_SANITIZE})
endif()

if(ZEROHOP_CUDA)
  # Turing and later. Machine code runs on the later cards of its major version, and the driver
  # compiles the PTX for any others.
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90-real 120-real 80-virtual)
  endif()
  set(CMAKE_CUDA_STANDARD 20)
  enable_language(CUDA)
endif()
