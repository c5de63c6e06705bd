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

# Makes one of the libraries that users link to, as whorl::NAME.
function(whorl_add_library target name)
  add_library(${target})
  add_library(whorl::${name} ALIAS ${target})
  whorl_warnings(${target})
  # Without this, g++ inlines no exported function into position-independent code.
  target_compile_options(${target} PRIVATE -fno-semantic-interposition)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/lib)
  target_link_libraries(${target} PRIVATE fmt::fmt)
  # A static whorl may go into a user's shared library. A shared one exports all its names,
  # whatever the project around it prefers, since the headers call into `detail`.
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${name} POSITION_INDEPENDENT_CODE ON
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  if(BUILD_SHARED_LIBS)
    set_target_properties(${target} PROPERTIES CXX_VISIBILITY_PRESET default)
  endif()
  # In a user's project, its headers raise no warnings, and it is built only if it is used.
  if(NOT PROJECT_IS_TOP_LEVEL)
    set_target_properties(${target} PROPERTIES
      SYSTEM ON EXCLUDE_FROM_ALL $<NOT:$<BOOL:${WHORL_INSTALL}>>)
  endif()
endfunction()

# Makes whorl::NAME of the sources in this folder. Further arguments are libraries that it calls.
function(whorl_add_optional_library name)
  whorl_add_library(whorl_${name} ${name})
  whorl_add_folders(whorl_${name} .)
  target_link_libraries(whorl_${name} PUBLIC whorl::whorl PRIVATE ${ARGN})
endfunction()
