# Counts what the scheduler does on a modelled machine with many cores: see docs/scaling.md.
# The library is compiled again, with ThreadSanitizer's instrumentation and without its runtime.
find_package(fmt REQUIRED)

set(lib ${PROJECT_SOURCE_DIR}/lib)
add_library(scaling_subject OBJECT EXCLUDE_FROM_ALL
  workloads.cpp ${lib}/runtime/error_sink.cpp ${lib}/runtime/root_group.cpp)
whorl_add_folders(scaling_subject ${lib}/base ${lib}/core ${lib}/sched ${lib}/scope ${lib}/time ${lib}/sync)
# stand_ins.cpp replaces these two, and wraps a function of the third.
set_source_files_properties(${lib}/base/clock.cpp ${lib}/sched/threads.cpp PROPERTIES HEADER_FILE_ONLY ON)
set_source_files_properties(${lib}/sched/fork_deque.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# clang-tidy has seen the library already.
set_target_properties(scaling_subject PROPERTIES UNITY_BUILD ON EXPORT_COMPILE_COMMANDS OFF)
target_compile_features(scaling_subject PUBLIC cxx_std_20)
target_include_directories(scaling_subject PUBLIC ${PROJECT_SOURCE_DIR}/include ${lib})
target_compile_options(scaling_subject PRIVATE -O1 -g1 -fsanitize=thread)
target_link_libraries(scaling_subject PUBLIC Threads::Threads fmt::fmt)

add_executable(scaling_counts EXCLUDE_FROM_ALL caches.cpp machine.cpp main.cpp probes.cpp stand_ins.cpp)
whorl_warnings(scaling_counts)
target_compile_options(scaling_counts PRIVATE -O2)
target_link_libraries(scaling_counts PRIVATE scaling_subject)
target_link_options(scaling_counts PRIVATE -no-pie
  LINKER:--wrap=pthread_mutex_lock,--wrap=pthread_mutex_unlock,--wrap=sched_yield,--wrap=sched_getcpu
  LINKER:--wrap=_ZN5whorl6detail10fork_deque5stealEv)
