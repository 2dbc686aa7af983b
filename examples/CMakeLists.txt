add_executable(count_tracks count_tracks.cpp)
target_link_libraries(count_tracks PRIVATE zerohop::zerohop)
