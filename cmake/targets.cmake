# Turns on the warnings that whorl's own code is held to. They do not reach its users.
function(whorl_warnings target)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
    $<$<BOOL:${WHORL_WARNINGS_AS_ERRORS}>:-Werror>)
endfunction()

# Adds the sources of each folder to a target. A unity build compiles a folder as one unit.
function(whorl_add_folders target)
  foreach(folder IN LISTS ARGN)
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    target_sources(${target} PRIVATE ${sources})
    string(MAKE_C_IDENTIFIER ${folder} unit)
    set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${unit})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
endfunction()

# Makes whorl::NAME of the sources in this folder. Further arguments are libraries that it calls.
function(whorl_add_optional_library name)
  add_library(whorl_${name})
  add_library(whorl::${name} ALIAS whorl_${name})
  set_target_properties(whorl_${name} PROPERTIES EXPORT_NAME ${name})
  whorl_add_folders(whorl_${name} .)
  whorl_warnings(whorl_${name})
  target_include_directories(whorl_${name} PRIVATE ${PROJECT_SOURCE_DIR}/lib)
  target_link_libraries(whorl_${name} PUBLIC whorl::whorl PRIVATE fmt::fmt ${ARGN})
endfunction()
