# The CMake package, the pkg-config files and the Debian package. All paths in them are relative, so
# an installed tree can be moved.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/whorl)
file(RELATIVE_PATH pc_to_includes
     ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(JOIN whorl_pkg_config_modules " " modules)
string(REPLACE ">=" " >= " core_needs "fmt ${modules}")

# Installs a library, if it is built. `needs` names the pkg-config modules that it calls.
function(whorl_install target siblings needs)
  if(NOT TARGET ${target})
    return()
  endif()
  set_target_properties(${target} PROPERTIES INSTALL_RPATH "$ORIGIN")
  install(TARGETS ${target} EXPORT ${target} INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT ${target} NAMESPACE whorl:: FILE ${target}-targets.cmake DESTINATION ${package_dir})

  # A static library's users link to what it needs, whether or not they ask for --static.
  if(NOT BUILD_SHARED_LIBS)
    string(APPEND siblings " ${needs}")
  endif()
  string(REPLACE _ - module ${target})
  configure_file(cmake/whorl.pc.in ${module}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${module}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

whorl_install(whorl "" "${core_needs}")
whorl_install(whorl_testing whorl "")
whorl_install(whorl_tls whorl "openssl")
whorl_install(whorl_http whorl "libcurl")

install(DIRECTORY include/whorl TYPE INCLUDE)
install(FILES LICENSE CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/whorl)
install(FILES tools/whorl_gdb.py DESTINATION ${CMAKE_INSTALL_DATADIR}/whorl)

configure_package_config_file(cmake/whorl-config.cmake.in whorl-config.cmake
                              INSTALL_DESTINATION ${package_dir} NO_SET_AND_CHECK_MACRO)
write_basic_package_version_file(whorl-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/whorl-config.cmake
              ${PROJECT_BINARY_DIR}/whorl-config-version.cmake DESTINATION ${package_dir})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The whorl authors")
  set(CPACK_PACKAGE_DESCRIPTION "Headers and libraries, with files for CMake and pkg-config.")
  set(CPACK_DEBIAN_PACKAGE_NAME libwhorl-dev)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libfmt-dev, liburing-dev, libc-ares-dev, libdw-dev, pkg-config")
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libssl-dev, libcurl4-openssl-dev, ca-certificates")
  include(CPack)
endif()
