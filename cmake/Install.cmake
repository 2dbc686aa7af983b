include(CMakePackageConfigHelpers)

# The libraries lie side by side, because libzerohop looks for its CUDA part in its own folder.
install(TARGETS zerohop EXPORT zerohop LIBRARY DESTINATION lib)
install(TARGETS zerohop_cli RUNTIME DESTINATION bin)
if(ZEROHOP_CUDA)
  install(TARGETS zerohop_cuda LIBRARY DESTINATION lib)
endif()
# Otherwise CMake pads their search paths with empty entries, which mean the working folder.
foreach(target zerohop zerohop_cli zerohop_cuda)
  if(TARGET ${target})
    set_target_properties(${target} PROPERTIES BUILD_WITH_INSTALL_RPATH ON)
  endif()
endforeach()
install(DIRECTORY include/zerohop DESTINATION include)
install(FILES LICENSE DESTINATION share/doc/zerohop)

install(EXPORT zerohop NAMESPACE zerohop:: FILE zerohopConfig.cmake DESTINATION lib/cmake/zerohop)
write_basic_package_version_file(${PROJECT_BINARY_DIR}/zerohopConfigVersion.cmake
                                 COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/zerohopConfigVersion.cmake DESTINATION lib/cmake/zerohop)
