set(ZEROHOP_FFMPEG_PREFIX "" CACHE PATH "An FFmpeg to use in place of the first one found")
block()
  list(PREPEND CMAKE_PREFIX_PATH ${ZEROHOP_FFMPEG_PREFIX})
  pkg_check_modules(FFMPEG REQUIRED IMPORTED_TARGET GLOBAL
                    libavcodec>=59.37 libavformat libavutil libswresample libswscale)
endblock()
pkg_check_modules(TURBOJPEG REQUIRED IMPORTED_TARGET GLOBAL libturbojpeg)

zerohop_part(media
  SOURCES
    codec_support.cpp
    container/container.cpp
    container/demuxer.cpp
    container/input_file.cpp
    container/playback.cpp
    container/tracks.cpp
    cutting/cut_plan.cpp
    cutting/cut_reader.cpp
    cutting/entry_finder.cpp
    cutting/nal_entry_finder.cpp
    cutting/nal_syntax.cpp
    cutting/nal_units.cpp
    cutting/piece_board.cpp
    cutting/piece_decoder.cpp
    cutting/seam.cpp
    cutting/survey.cpp
    decoder.cpp
    ffmpeg.cpp
    frame_reader.cpp
    frames/framing.cpp
    frames/importer.cpp
    frames/narrower.cpp
    frames/pixels.cpp
    gstreamer/bridge.cpp
    gstreamer/reader.cpp
    jpeg/header.cpp
    jpeg_compressor.cpp
    jpeg_decoder.cpp
    jpeg_encoder_cpu.cpp
    jpeg_markers.cpp
    live/backlog.cpp
    live/camera_feed.cpp
    live/clip_file.cpp
    live/coded_track.cpp
    live/file_feed.cpp
    live/live_reader.cpp
    live/packet_adopter.cpp
    live/packet_log.cpp
    live/publisher.cpp
    live/receiver.cpp
    live/recording_reader.cpp
    live/stills_player.cpp
    live/video_link.cpp
    mp4_muxer.cpp
    packet_decoder_jpeg.cpp
    packet_decoder_video.cpp
    packet_encoder.cpp
    software_jpeg.cpp
    sound/aac_coder.cpp
    sound/sound_reader.cpp
    sound/sound_track.cpp
    sound/sound_writer.cpp
    stills/image_files.cpp
    stills/image_reader.cpp
    stills/still_decoder.cpp
    stills/still_file.cpp
    stills/still_header.cpp
    stills/tiff_tags.cpp
    video_encoder.cpp
    video_file.cpp
    video_reader.cpp
  LIBRARIES PkgConfig::TURBOJPEG
  CUDA_SOURCES
    cuda/ffmpeg_gpu_cuda.cpp
    cuda/nvjpeg_decoder.cpp
    jpeg/encoder_cuda.cpp
    jpeg/scan.cu
  CUDA_LIBRARIES CUDA::nvjpeg)

# It may have been built against a newer C library than the one that programs are linked with.
function(zerohop_allow_ffmpeg_prefix target scope)
  if(ZEROHOP_FFMPEG_PREFIX)
    target_link_options(${target} ${scope} LINKER:-rpath-link,${ZEROHOP_FFMPEG_PREFIX}/lib
                                           LINKER:--allow-shlib-undefined)
  endif()
endfunction()

function(zerohop_use_ffmpeg target)
  target_link_libraries(${target} PRIVATE PkgConfig::FFMPEG)
  # The prefix of the other dependencies may hold another FFmpeg's headers.
  get_target_property(headers PkgConfig::FFMPEG INTERFACE_INCLUDE_DIRECTORIES)
  target_include_directories(${target} SYSTEM BEFORE PRIVATE ${headers})
  zerohop_allow_ffmpeg_prefix(${target} PRIVATE)
endfunction()

foreach(target zerohop_media zerohop_media_cuda)
  if(TARGET ${target})
    zerohop_use_ffmpeg(${target})
  endif()
endforeach()
zerohop_allow_ffmpeg_prefix(zerohop INTERFACE)

add_subdirectory(gstreamer/plugin)
