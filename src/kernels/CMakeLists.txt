find_package(hwy REQUIRED)
find_package(Fontconfig REQUIRED)
find_package(Freetype REQUIRED)
find_package(harfbuzz REQUIRED)
find_library(RAQM_LIBRARY raqm REQUIRED)
find_file(ZEROHOP_FONT_FILE
  NAMES OpenSans-SemiBold.ttf OpenSans-Semibold.ttf
  PATHS /usr/share
  PATH_SUFFIXES fonts fonts/truetype/open-sans fonts/open-sans
  DOC "The font that labels are drawn in"
  REQUIRED)

zerohop_part(kernels
  SOURCES
    boxes/box_decoder_cpu.cpp
    convert/converter.cpp
    convert/converter_cpu.cpp
    draw/atlas.cpp
    draw/font_data.cpp
    draw/fonts.cpp
    draw/painter_cpu.cpp
    draw/typesetter.cpp
    flow/flow_cpu.cpp
    flow/rows.cpp
    heads/object_reader.cpp
    heads/point_reader.cpp
    heads/region_reader.cpp
    heads/vector_reader.cpp
    map/image_jobs.cpp
    map/mapper_cpu.cpp
    map/tensor_jobs.cpp
    pixels/color.cpp
    pixels/formats.cpp
    pixels/placement.cpp
    pixels/tone_map.cpp
    preprocess/preprocessor.cpp
    preprocess/preprocessor_cpu.cpp
    preprocess/rows.cpp
    rearrange/rearranger.cpp
    rearrange/rearranger_cpu.cpp
    sort/sorter_cpu.cpp
    team/teams_cpu.cpp
  LIBRARIES hwy::hwy Fontconfig::Fontconfig Freetype::Freetype harfbuzz::harfbuzz ${RAQM_LIBRARY}
  CUDA_SOURCES
    boxes/box_decoder_cuda.cu
    convert/converter_cuda.cu
    draw/painter_cuda.cu
    flow/follow_cuda.cu
    lidar/pool_cuda.cu
    map/mapper_cuda.cu
    preprocess/preprocessor_cuda.cu
    rearrange/rearranger_cuda.cu
    sort/sorter_cuda.cu
    team/teams_cuda.cu)

set_source_files_properties(draw/font_data.cpp PROPERTIES
  COMPILE_DEFINITIONS ZEROHOP_FONT_FILE="${ZEROHOP_FONT_FILE}"
  OBJECT_DEPENDS ${ZEROHOP_FONT_FILE})

add_subdirectory(track)
