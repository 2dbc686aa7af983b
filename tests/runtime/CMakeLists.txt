zerohop_test(runtime
  SOURCES
    data_test.cpp
    devices_test.cpp
    diagnostics_test.cpp
    graph_test.cpp
    join_test.cpp
    ordering_test.cpp
    plan_test.cpp
    pool_test.cpp
    push_test.cpp
    random_graph_test.cpp
    run_test.cpp
  PARTS core runtime)
# These tests do no arithmetic, and are many.
target_compile_options(runtime_test PRIVATE -O0)
