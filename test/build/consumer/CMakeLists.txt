# A user's project. WAY says how it gets whorl, and WHORL where from.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

if(WAY STREQUAL "find_package")
  find_package(whorl 0.1 REQUIRED COMPONENTS testing PATHS ${WHORL} NO_DEFAULT_PATH)
elseif(WAY STREQUAL "add_subdirectory")
  add_subdirectory(${WHORL} whorl EXCLUDE_FROM_ALL)
elseif(WAY STREQUAL "FetchContent")
  include(FetchContent)
  FetchContent_Declare(whorl GIT_REPOSITORY file://${WHORL} GIT_TAG main)
  FetchContent_MakeAvailable(whorl)
endif()

if(TARGET test_core OR TARGET echo_client OR TARGET whorl_bench)
  message(FATAL_ERROR "whorl's tests, samples or benchmarks have leaked into its user's build")
endif()

add_library(echo_once SHARED echo_once.cpp)
target_link_libraries(echo_once PRIVATE whorl::whorl)
target_compile_options(echo_once PRIVATE -Wall -Wextra -Werror)

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE echo_once)
