cmake_minimum_required(VERSION 3.25)

file(STRINGS include/whorl/base/version.hpp version REGEX "^#define WHORL_VERSION_")
list(TRANSFORM version REPLACE "[^0-9]" "")
list(JOIN version . version)
project(whorl VERSION ${version} LANGUAGES CXX
        DESCRIPTION "C++20 coroutines on a work-stealing executor and io_uring")

option(WHORL_BUILD_TESTS "Build whorl's tests" ${PROJECT_IS_TOP_LEVEL})
option(WHORL_BUILD_SAMPLES "Build whorl's samples" ${PROJECT_IS_TOP_LEVEL})
option(WHORL_BUILD_BENCHMARKS "Build whorl's benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(WHORL_INSTALL "Have whorl installed by `cmake --install`" ${PROJECT_IS_TOP_LEVEL})
option(WHORL_WARNINGS_AS_ERRORS "Make a warning in whorl's own code an error" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
# It takes far less time, and lets the files of a folder inline each other.
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON)
endif()

include(cmake/targets.cmake)

set(whorl_pkg_config_modules liburing>=2.3 libcares>=1.18 libdw)
add_subdirectory(lib)

if(WHORL_INSTALL)
  include(cmake/install.cmake)
endif()
if(WHORL_BUILD_SAMPLES)
  add_subdirectory(samples)
endif()
if(WHORL_BUILD_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
if(WHORL_BUILD_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
