zerohop_test(runtime
  SOURCES ordering_test.cpp plan_test.cpp pool_test.cpp push_test.cpp run_test.cpp
  PARTS core runtime)
