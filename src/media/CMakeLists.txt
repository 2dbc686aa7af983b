set(ZEROHOP_FFMPEG_PREFIX "" CACHE PATH "An FFmpeg to use in place of the first one found")
block(PROPAGATE FFMPEG_INCLUDE_DIRS)
  list(PREPEND CMAKE_PREFIX_PATH ${ZEROHOP_FFMPEG_PREFIX})
  pkg_check_modules(FFMPEG REQUIRED IMPORTED_TARGET
                    libavcodec>=59.37 libavformat libavutil libswscale)
endblock()
pkg_check_modules(TURBOJPEG REQUIRED IMPORTED_TARGET libturbojpeg)

zerohop_part(media
  SOURCES
    codec_support.cpp
    decoder.cpp
    demuxer.cpp
    ffmpeg.cpp
    frame_import.cpp
    frame_reader.cpp
    image_files.cpp
    image_reader.cpp
    jpeg_compressor.cpp
    jpeg_decoder.cpp
    jpeg_encoder_cpu.cpp
    jpeg_markers.cpp
    packet_decoder_jpeg.cpp
    packet_decoder_video.cpp
    packet_encoder.cpp
    software_jpeg.cpp
    still_file.cpp
    video_encoder.cpp
    video_file.cpp
    video_reader.cpp
  LIBRARIES PkgConfig::FFMPEG PkgConfig::TURBOJPEG
  CUDA_SOURCES
    cuda/ffmpeg_gpu_cuda.cpp
    cuda/nvjpeg_decoder.cpp
    cuda/nvjpeg_encoder.cpp
  CUDA_LIBRARIES PkgConfig::FFMPEG CUDA::nvjpeg)

# The prefix of the other dependencies may hold another FFmpeg's headers.
foreach(target zerohop_media zerohop_media_cuda)
  if(TARGET ${target})
    target_include_directories(${target} SYSTEM BEFORE PRIVATE ${FFMPEG_INCLUDE_DIRS})
  endif()
endforeach()
if(ZEROHOP_FFMPEG_PREFIX)
  # It may have been built against a newer C library than the one that programs are linked with.
  target_link_options(zerohop INTERFACE LINKER:-rpath-link,${ZEROHOP_FFMPEG_PREFIX}/lib
                                        LINKER:--allow-shlib-undefined)
endif()
