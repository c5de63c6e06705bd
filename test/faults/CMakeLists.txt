option(WHORL_TEST_FAULTS "Inject faults" ${WHORL_TEST_BUILD})

# The program stands in for operator new and the C library. ThreadSanitizer, and any sanitizer that
# clang links in, must do that themselves.
if(NOT WHORL_TEST_FAULTS OR CMAKE_CXX_FLAGS MATCHES -fsanitize=thread
   OR (CMAKE_CXX_FLAGS MATCHES -fsanitize AND NOT CMAKE_CXX_COMPILER_ID STREQUAL GNU))
  return()
endif()

add_library(whorl_fault_tests OBJECT
  fault.cpp faulty_calls.cpp faulty_heap.cpp planted.cpp streams.cpp sweep.cpp tasks.cpp)
set_source_files_properties(faulty_calls.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_target_properties(whorl_fault_tests PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
whorl_warnings(whorl_fault_tests)
# An optimiser may leave an allocation out.
target_compile_options(whorl_fault_tests PRIVATE -O0 -U_FORTIFY_SOURCE)
target_include_directories(whorl_fault_tests SYSTEM PRIVATE ${whorl_dependencies_INCLUDE_DIRS})
target_link_libraries(whorl_fault_tests PUBLIC whorl_test_support ${CMAKE_DL_LIBS})

if(TARGET whorl::tls)
  target_sources(whorl_fault_tests PRIVATE tls.cpp ../tls/authority.cpp)
  target_link_libraries(whorl_fault_tests PUBLIC whorl::tls OpenSSL::SSL)
endif()
if(TARGET whorl::http)
  target_sources(whorl_fault_tests PRIVATE http.cpp)
  target_link_libraries(whorl_fault_tests PUBLIC whorl::http)
endif()

add_executable(test_faults)
target_link_libraries(test_faults PRIVATE whorl_fault_tests whorl_test_support)
# Run by hand, it fails every call in turn.
whorl_test_both_drivers(faults
  ${CMAKE_COMMAND} -E env WHORL_TEST_FAULT_STRIDE=3 $<TARGET_FILE:test_faults>)

# Where it finds AddressSanitizer, the library takes each frame from the heap, so that each can be
# failed and counted. One program pretends to have it, and a second tests the pool.
if(NOT CMAKE_CXX_FLAGS MATCHES -fsanitize=address)
  target_link_options(test_faults PRIVATE LINKER:--defsym=__asan_init=main)
  add_executable(test_faults_pool)
  target_link_libraries(test_faults_pool PRIVATE whorl_fault_tests whorl_test_support)
  add_test(NAME faults_pool COMMAND test_faults_pool [pool])
endif()
