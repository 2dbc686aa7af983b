# The package is put together in the build folder's python/zerohop. This folder also builds on its
# own, against an installed zerohop.
cmake_minimum_required(VERSION 3.25)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  project(zerohop_python LANGUAGES CXX)
  set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
  find_package(zerohop REQUIRED)
  include(../cmake/Precompile.cmake)
endif()

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module
             OPTIONAL_COMPONENTS Development.SABIModule)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)
cmake_path(GET Python_EXECUTABLE PARENT_PATH python_programs)
find_path(DLPACK_HEADERS dlpack/dlpack.h REQUIRED HINTS ${python_programs}/../include)

set(package ${PROJECT_BINARY_DIR}/python/zerohop)

# From Python 3.12 on, one module serves every later version.
nanobind_add_module(zerohop_python STABLE_ABI NB_SUPPRESS_WARNINGS NB_DOMAIN zerohop
  bindings/casters.cpp
  bindings/cuda_streams.cpp
  bindings/data.cpp
  bindings/data_nodes.cpp
  bindings/dlpack.cpp
  bindings/errors.cpp
  bindings/fields.cpp
  bindings/gil.cpp
  bindings/graph.cpp
  bindings/language.cpp
  bindings/model.cpp
  bindings/module.cpp
  bindings/node_call.cpp
  bindings/open_run.cpp
  bindings/python_node.cpp
  bindings/regions.cpp
  bindings/reports.cpp
  bindings/run.cpp
  bindings/runtime.cpp
  bindings/sample.cpp
  bindings/stats.cpp
  bindings/stream_nodes.cpp
  bindings/vision_nodes.cpp)
set_target_properties(zerohop_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
target_include_directories(zerohop_python SYSTEM PRIVATE ${DLPACK_HEADERS})
# nanobind's own sources are not held to zerohop's warnings.
get_target_property(nanobind_library zerohop_python LINK_LIBRARIES)
target_compile_options(${nanobind_library} PRIVATE -w)
target_link_libraries(zerohop_python PRIVATE zerohop::zerohop ${CMAKE_DL_LIBS})
zerohop_precompile(zerohop_python nanobind/nanobind.h)

file(GLOB sources CONFIGURE_DEPENDS zerohop/*.py zerohop/py.typed)
file(GLOB stale ${package}/*.py)
file(REMOVE ${stale} ${package}/py.typed)
file(MAKE_DIRECTORY ${package})
foreach(source ${sources})
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()

if(NOT CMAKE_CROSSCOMPILING)
  nanobind_add_stub(zerohop_python_stub MODULE zerohop._core OUTPUT ${package}/_core.pyi
                    PATTERN_FILE ${CMAKE_CURRENT_SOURCE_DIR}/stub-patterns.txt
                    PYTHON_PATH ${PROJECT_BINARY_DIR}/python DEPENDS zerohop_python)
endif()
