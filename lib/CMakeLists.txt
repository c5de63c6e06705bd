find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(whorl_liburing REQUIRED IMPORTED_TARGET liburing>=2.3)

add_library(whorl)
add_library(whorl::whorl ALIAS whorl)
whorl_add_folders(whorl base core sched scope time sync io net fs runtime)
whorl_warnings(whorl)
target_compile_features(whorl PUBLIC cxx_std_20)
target_include_directories(whorl
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(whorl PUBLIC Threads::Threads PRIVATE fmt::fmt PkgConfig::whorl_liburing)

add_subdirectory(testing)
