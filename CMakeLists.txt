cmake_minimum_required(VERSION 4.4)

file(STRINGS include/percep.h version REGEX "define PERCEP_VERSION")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(percep VERSION ${version} LANGUAGES C CXX
        DESCRIPTION "Perceptrons, from a data file to an evaluated model")

set(oldest_GNU 16)
set(oldest_Clang 22)
if(CMAKE_C_COMPILER_VERSION VERSION_LESS "${oldest_${CMAKE_C_COMPILER_ID}}")
  message(FATAL_ERROR "Percep needs GCC ${oldest_GNU} or Clang ${oldest_Clang}, and "
          "${CMAKE_C_COMPILER} is version ${CMAKE_C_COMPILER_VERSION}. Name another in CC and CXX.")
endif()

option(PERCEP_WARNINGS_AS_ERRORS "Stop the build at a warning" OFF)
option(PERCEP_MPI "Build the module behind --mpi, if MPI is found" ON)
string(COMPARE EQUAL "${CMAKE_SYSTEM_NAME}" Linux on_linux)
option(PERCEP_LINUX_TUNING "Steer threads, heed affinity and cgroups, use huge pages" ${on_linux})
option(PERCEP_TESTS "Build the C tests, which need cmocka" OFF)
option(PERCEP_FUZZ "Build the libFuzzer targets, which need clang" OFF)
set(PERCEP_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# A fused multiply-add rounds differently, and one rounding can change a perceptron's whole run.
add_compile_options(-ffp-contract=off -fno-math-errno -fno-trapping-math
                    -Wall -Wextra -Wshadow -Wvla -Wno-unused-parameter
                    $<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions>
                    $<$<BOOL:${PERCEP_WARNINGS_AS_ERRORS}>:-Werror>)
add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64
                        LINUX_TUNING=$<BOOL:${PERCEP_LINUX_TUNING}>)
if(PERCEP_SANITIZE)
  add_compile_options(-fsanitize=${PERCEP_SANITIZE} -fno-sanitize-recover=all -g)
  add_link_options(-fsanitize=${PERCEP_SANITIZE})
endif()

include(cmake/library.cmake)

file(GLOB command_sources CONFIGURE_DEPENDS cli/*.c)
add_executable(percep_command ${command_sources})
set_target_properties(percep_command PROPERTIES OUTPUT_NAME percep)
target_link_libraries(percep_command PRIVATE percep_static)
# Loading the C++ runtime, which only formats numbers, would double the time to start.
target_link_options(percep_command PRIVATE -static-libstdc++ -static-libgcc)

if(PERCEP_MPI)
  find_package(MPI COMPONENTS C QUIET)
endif()
if(PERCEP_MPI AND MPI_C_FOUND)
  add_library(percep_mpi MODULE cli/mpi/module.c)
  target_include_directories(percep_mpi PRIVATE include)
  target_link_libraries(percep_mpi PRIVATE MPI::MPI_C)
  add_dependencies(percep_command percep_mpi)
endif()

if(PERCEP_TESTS)
  enable_testing()
  add_subdirectory(tests/c)
endif()

include(cmake/install.cmake OPTIONAL)
include(cmake/python.cmake OPTIONAL)

if(PERCEP_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
