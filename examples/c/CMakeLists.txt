cmake_minimum_required(VERSION 4.4)
project(train_and_test LANGUAGES C)

find_package(percep 0.1 REQUIRED)
add_executable(train_and_test train_and_test.c)
target_link_libraries(train_and_test PRIVATE percep::percep)
