zerohop_test(hopper SOURCES roles_test.cpp turns.cpp worker_model.cpp)
# Unlike other tests, the model does a great deal of arithmetic.
set_source_files_properties(worker_model.cpp PROPERTIES COMPILE_OPTIONS -O3)
