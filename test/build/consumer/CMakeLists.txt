# A user's project. WAY says how it gets whorl, and WHORL where from.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)
enable_testing()

if(WAY STREQUAL "find_package")
  find_package(whorl 0.1 REQUIRED COMPONENTS ${PARTS} PATHS ${WHORL} NO_DEFAULT_PATH)
elseif(WAY STREQUAL "add_subdirectory")
  add_subdirectory(${WHORL} whorl)
elseif(WAY STREQUAL "FetchContent")
  include(FetchContent)
  FetchContent_Declare(whorl GIT_REPOSITORY file://${WHORL} GIT_TAG main)
  FetchContent_MakeAvailable(whorl)
endif()

if(TARGET test_core OR TARGET echo_client OR TARGET whorl_bench OR CMAKE_BUILD_TYPE)
  message(FATAL_ERROR "whorl's tests, samples, benchmarks or build type have leaked")
endif()

# The same code goes into a program, and into a library that is both linked to and loaded.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_library(echo_code OBJECT echo.cpp)
target_link_libraries(echo_code PUBLIC whorl::whorl)
add_library(echo SHARED)
target_link_libraries(echo PRIVATE echo_code)

add_executable(whole main.cpp)
target_link_libraries(whole PRIVATE echo_code)
add_executable(linked main.cpp)
target_link_libraries(linked PRIVATE echo)
# A linker with a sysroot, such as conda-forge's, does not follow the library's run path.
target_link_options(linked PRIVATE LINKER:-rpath-link,$<TARGET_FILE_DIR:whorl::whorl>)
add_executable(loader loader.cpp)
target_link_libraries(loader PRIVATE ${CMAKE_DL_LIBS})

add_test(NAME whole COMMAND whole)
add_test(NAME linked COMMAND linked)
add_test(NAME loader COMMAND loader $<TARGET_FILE:echo>)

foreach(part IN LISTS PARTS)
  add_executable(with_${part} with_${part}.cpp)
  target_link_libraries(with_${part} PRIVATE whorl::${part})
  add_test(NAME with_${part} COMMAND with_${part})
endforeach()
