zerohop_test(codecs
  SOURCES cutting_test.cpp decode_test.cpp encode_test.cpp footage.cpp jpeg_test.cpp
  LIBRARIES PkgConfig::TURBOJPEG)
target_compile_definitions(codecs_test
                           PRIVATE ZEROHOP_MAKE_STREAMS="${CMAKE_CURRENT_SOURCE_DIR}/make-streams")
