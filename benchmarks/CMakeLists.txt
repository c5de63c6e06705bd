# scripts/compare builds the targets that a run needs. Only whorl's side is part of `all`.
find_package(Threads REQUIRED)

add_library(bench_support STATIC support/batch.cpp support/bench.cpp)
target_compile_features(bench_support PUBLIC cxx_std_20)
target_include_directories(bench_support PUBLIC support)
target_link_libraries(bench_support PUBLIC Threads::Threads)
whorl_warnings(bench_support)

add_library(bench_main OBJECT support/main.cpp)
target_link_libraries(bench_main PUBLIC bench_support)
whorl_warnings(bench_main)

# Makes a program of every source file in a folder, linked to the libraries that follow.
function(bench_program target folder)
  add_executable(${target})
  whorl_add_folders(${target} ${folder})
  target_link_libraries(${target} PRIVATE ${ARGN})
  whorl_warnings(${target})
endfunction()

# The same for a peer, which is built only when asked for.
function(bench_peer name)
  bench_program(${name}_bench peers/${name} bench_main ${ARGN})
  set_target_properties(${name}_bench PROPERTIES EXCLUDE_FROM_ALL ON)
endfunction()

bench_program(whorl_bench whorl bench_main whorl::testing)
if(TARGET whorl::tls)
  whorl_add_folders(whorl_bench whorl/tls)
  target_link_libraries(whorl_bench PRIVATE whorl::tls)
endif()

# A program of its own, so that work on the rows above does not wait for these to compile.
bench_program(whorl_operations_bench whorl/operations bench_main whorl::whorl)

find_package(OpenSSL 3 QUIET)
if(OpenSSL_FOUND)
  bench_program(echo_load load bench_support OpenSSL::SSL)
endif()

# A program of its own, so that the other rows do not load libcurl.
if(TARGET whorl::http)
  bench_program(whorl_crawl_bench whorl/http bench_main whorl::http)
  bench_program(slow_site site bench_support)
  find_package(CURL REQUIRED)
  bench_peer(curl CURL::libcurl)
endif()

bench_peer(threads)

find_package(PkgConfig REQUIRED)
pkg_check_modules(bench_uring QUIET IMPORTED_TARGET liburing)
if(bench_uring_FOUND)
  bench_peer(ring PkgConfig::bench_uring)
endif()

find_package(Boost 1.81 CONFIG QUIET)
if(Boost_FOUND)
  bench_peer(asio Boost::headers)
endif()

find_package(TBB CONFIG QUIET)
if(TBB_FOUND)
  bench_peer(tbb TBB::tbb)
endif()

add_subdirectory(scaling)
