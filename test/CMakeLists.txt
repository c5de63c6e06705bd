find_package(Catch2 REQUIRED)
find_package(fmt REQUIRED)

add_library(whorl_test_support OBJECT)
whorl_add_folders(whorl_test_support support)
set_target_properties(whorl_test_support PROPERTIES UNITY_BUILD OFF)
whorl_warnings(whorl_test_support)
target_include_directories(whorl_test_support PUBLIC . ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(whorl_test_support PUBLIC whorl::testing Catch2::Catch2 fmt::fmt)
# Catch2's macros use __COUNTER__, which clang 22 calls an extension.
target_compile_options(whorl_test_support PUBLIC $<$<CXX_COMPILER_ID:Clang>:-Wno-c2y-extensions>)
# Optimizing Catch2's runner takes far longer than it saves.
set_source_files_properties(support/main.cpp PROPERTIES COMPILE_OPTIONS -O0)

# Runs a command as two tests: on the driver that a runtime picks by itself, and on epoll.
# Simulated runs use neither, so the second has one seed only.
function(whorl_test_both_drivers name)
  add_test(NAME ${name} COMMAND ${ARGN})
  add_test(NAME ${name}_epoll COMMAND ${ARGN})
  set_tests_properties(${name}_epoll PROPERTIES ENVIRONMENT "WHORL_BACKEND=epoll;WHORL_TEST_SEEDS=1")
endfunction()

# One program for each folder of tests; further arguments are libraries that it needs.
function(whorl_add_tests folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(NOT sources)
    return()
  endif()
  add_executable(test_${folder})
  whorl_add_folders(test_${folder} ${folder})
  whorl_warnings(test_${folder})
  target_link_libraries(test_${folder} PRIVATE whorl_test_support ${ARGN})
  whorl_test_both_drivers(${folder} test_${folder})
endfunction()

set(WHORL_TEST_LAYERS io net fs inspect runtime testing
    CACHE STRING "The layers to test, besides those of tasks and their scheduling")
foreach(layer base core sched scope time sync ${WHORL_TEST_LAYERS})
  whorl_add_tests(${layer})
endforeach()

add_executable(test_stress)
whorl_add_folders(test_stress stress)
whorl_warnings(test_stress)
target_include_directories(test_stress PRIVATE . ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(test_stress PRIVATE whorl::whorl)
add_test(NAME stress COMMAND test_stress 2)

# These check files and lines, whatever the build mode.
if(TARGET test_inspect)
  find_package(nlohmann_json REQUIRED)
  target_compile_options(test_inspect PRIVATE -g1)
  target_link_libraries(test_inspect PRIVATE nlohmann_json::nlohmann_json)
endif()

# A sanitizer's shadow memory would make the core file huge.
if(NOT CMAKE_CXX_FLAGS MATCHES -fsanitize)
  add_executable(gdb_subject inspect/gdb/subject.cpp)
  target_compile_options(gdb_subject PRIVATE -g1)
  target_link_libraries(gdb_subject PRIVATE whorl::whorl)
  whorl_warnings(gdb_subject)
  find_package(Python3 REQUIRED COMPONENTS Interpreter)
  add_test(NAME gdb_script
           COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/inspect/gdb/check.py
                   ${PROJECT_SOURCE_DIR}/tools/whorl_gdb.py $<TARGET_FILE:gdb_subject>)
endif()

if(TARGET echo_server)
  find_package(Python3 REQUIRED COMPONENTS Interpreter)
  whorl_test_both_drivers(echo_samples Python3::Interpreter
    ${CMAKE_CURRENT_SOURCE_DIR}/samples/echo.py $<TARGET_FILE:echo_server> $<TARGET_FILE:echo_client>)
endif()

if(TARGET queens)
  add_test(NAME queens COMMAND queens 10)
  add_test(NAME queens_time_limit COMMAND queens 24 --seconds 0.05)
  set_tests_properties(queens PROPERTIES PASS_REGULAR_EXPRESSION "^724 solutions\n$" TIMEOUT 60)
  set_tests_properties(queens_time_limit PROPERTIES PASS_REGULAR_EXPRESSION "timed out\n$" TIMEOUT 60)
endif()

if(TARGET whorl::tls)
  find_package(OpenSSL 3 REQUIRED)
  whorl_add_tests(tls whorl::tls OpenSSL::SSL)
endif()

if(TARGET tls_proxy)
  whorl_test_both_drivers(tls_proxy Python3::Interpreter
    ${CMAKE_CURRENT_SOURCE_DIR}/samples/tls_proxy.py $<TARGET_FILE:tls_proxy>)
  string(REGEX MATCH -fsanitize sanitized "${CMAKE_CXX_FLAGS}")
  whorl_test_both_drivers(soak Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/samples/soak.py
    $<TARGET_FILE_DIR:tls_proxy> $<$<BOOL:${sanitized}>:--sanitized> COMMAND_EXPAND_LISTS)
endif()

if(TARGET whorl::http)
  find_package(ZLIB REQUIRED)
  whorl_add_tests(http whorl::http ZLIB::ZLIB)
  target_compile_definitions(test_http PRIVATE WHORL_TEST_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/http")
endif()

if(TARGET crawler)
  whorl_test_both_drivers(crawler ${CMAKE_COMMAND} -E env CRAWLER=$<TARGET_FILE:crawler>
    $<TARGET_FILE:Python3::Interpreter> -B -m unittest discover
    -s ${CMAKE_CURRENT_SOURCE_DIR}/samples/crawler)
endif()

add_subdirectory(build)
add_subdirectory(faults)

# The manual's worked example of a primitive is run just as it is printed.
set(page ${PROJECT_SOURCE_DIR}/docs/wait-protocol.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page})
file(READ ${page} text)
string(REGEX MATCH "```cpp\n([^`]*)```" block "${text}")
file(CONFIGURE OUTPUT manual/doorbell.inc CONTENT "${CMAKE_MATCH_1}" @ONLY)
target_include_directories(test_core SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/manual)
