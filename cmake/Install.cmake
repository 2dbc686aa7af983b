include(CMakePackageConfigHelpers)

# The libraries lie side by side, because libzerohop looks for its plug-ins in its own folder.
install(TARGETS zerohop EXPORT zerohop LIBRARY DESTINATION lib)
install(TARGETS zerohop_cli RUNTIME DESTINATION bin)
foreach(module zerohop_cuda zerohop_gstreamer zerohop_oaax)
  if(TARGET ${module})
    install(TARGETS ${module} LIBRARY DESTINATION lib)
    list(APPEND modules ${module})
  endif()
endforeach()
# Otherwise CMake pads their search paths with empty entries, which mean the working folder.
set_target_properties(zerohop zerohop_cli ${modules} PROPERTIES BUILD_WITH_INSTALL_RPATH ON)
install(DIRECTORY include/zerohop DESTINATION include)
install(FILES LICENSE DESTINATION share/doc/zerohop)

install(EXPORT zerohop NAMESPACE zerohop:: FILE zerohopConfig.cmake DESTINATION lib/cmake/zerohop)
write_basic_package_version_file(${PROJECT_BINARY_DIR}/zerohopConfigVersion.cmake
                                 COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/zerohopConfigVersion.cmake DESTINATION lib/cmake/zerohop)
