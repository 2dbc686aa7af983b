set(ZEROHOP_GSTREAMER_PREFIX "" CACHE PATH "A GStreamer to use in place of the first one found")
list(PREPEND CMAKE_PREFIX_PATH ${ZEROHOP_GSTREAMER_PREFIX})
pkg_check_modules(GSTREAMER QUIET IMPORTED_TARGET gstreamer-app-1.0>=1.16 gstreamer-video-1.0)
if(NOT GSTREAMER_FOUND)
  return()
endif()

add_library(zerohop_gstreamer MODULE entry.cpp layout.cpp pipeline.cpp sink.cpp source.cpp)
target_link_libraries(zerohop_gstreamer PRIVATE zerohop zerohop_internals PkgConfig::GSTREAMER)
target_link_options(zerohop_gstreamer PRIVATE LINKER:--no-undefined LINKER:--as-needed)
set_property(TARGET zerohop_gstreamer APPEND PROPERTY INSTALL_RPATH ${GSTREAMER_LIBRARY_DIRS})
# It must load with the machine's own GStreamer, which has the drivers of its cameras.
target_compile_definitions(zerohop_gstreamer PRIVATE GLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_64
                                                     GLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_64)
