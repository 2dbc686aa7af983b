find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)

if(ZEROHOP_CUDA)
  find_package(CUDAToolkit 13 REQUIRED)
endif()
