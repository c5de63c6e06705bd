find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)

# One program from NAME.cpp; further arguments are libraries that it needs.
function(whorl_add_sample name)
  add_executable(${name} ${name}.cpp)
  whorl_warnings(${name})
  target_link_libraries(${name} PRIVATE whorl::whorl CLI11::CLI11 fmt::fmt ${ARGN})
endfunction()

whorl_add_sample(echo_server)
whorl_add_sample(echo_client)
whorl_add_sample(queens)
if(TARGET whorl::tls)
  whorl_add_sample(tls_proxy whorl::tls)
endif()

# The program takes the name `crawler` in the build folder.
add_subdirectory(crawler crawler.dir)
