zerohop_test(track
  SOURCES
    behaviour_test.cpp
    crowd_test.cpp
    limits_test.cpp
    race_test.cpp
    scene.cpp)
