# Tests of how whorl compiles and is packaged, and its models. They do not depend on the build mode, so a preset
# that adds nothing to them turns them off.
option(WHORL_TEST_BUILD "Test the headers, the manual, compile errors, packaging and the models" ON)
if(NOT WHORL_TEST_BUILD)
  return()
endif()

find_package(Python3 REQUIRED COMPONENTS Interpreter)
foreach(check headers links manual mistakes refusals traps)
  add_test(NAME ${check}
           COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/check_sources.py
                   ${check} ${PROJECT_SOURCE_DIR} ${CMAKE_CXX_COMPILER})
  set_tests_properties(${check} PROPERTIES RUN_SERIAL ON)
endforeach()

foreach(model attention biased_lock fork_deque idle_workers run_queue solitude wait_slot)
  add_test(NAME model_${model} COMMAND ${PROJECT_SOURCE_DIR}/test/models/check
                                       ${PROJECT_SOURCE_DIR}/test/models/${model}.pml)
endforeach()

set(parts testing $<$<TARGET_EXISTS:whorl::tls>:tls> $<$<TARGET_EXISTS:whorl::http>:http>)
list(JOIN CMAKE_PREFIX_PATH : prefixes)
set(tools CXX=${CMAKE_CXX_COMPILER} PKG_CONFIG=${PKG_CONFIG_EXECUTABLE} CMAKE_PREFIX_PATH=${prefixes})
foreach(way find_package pkg-config deb add_subdirectory FetchContent)
  add_test(NAME package_${way}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_packaging
                   ${way} ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR} ${PROJECT_VERSION} "${parts}"
           COMMAND_EXPAND_LISTS)
  # Each uses one core for long, so they start first.
  set_tests_properties(package_${way} PROPERTIES ENVIRONMENT "${tools}" COST 100)
endforeach()
