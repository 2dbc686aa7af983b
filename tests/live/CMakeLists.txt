zerohop_test(live SOURCES address_test.cpp counting_test.cpp packets_test.cpp pictures_test.cpp)
