zerohop_test(track SOURCES crowd_test.cpp scene.cpp)
