# zerohop_oaax_library(TARGET) builds the adapter. The tests have a second one, under ASan.
function(zerohop_oaax_library target)
  set(folder ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  add_library(${target} MODULE ${folder}/entry_points.cpp ${folder}/session.cpp ${folder}/tensors.cpp)
  target_link_libraries(${target} PRIVATE zerohop nlohmann_json::nlohmann_json)
  # A host may have other copies of anything else, and expects dlclose to unload it.
  target_link_options(${target} PRIVATE LINKER:--no-undefined
                                        LINKER:--version-script=${folder}/exports.map)
  set_target_properties(${target} PROPERTIES LINK_DEPENDS ${folder}/exports.map)
endfunction()

zerohop_oaax_library(zerohop_oaax)
set_target_properties(zerohop_oaax PROPERTIES OUTPUT_NAME RuntimeLibrary)
