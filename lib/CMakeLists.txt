find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(whorl_dependencies REQUIRED IMPORTED_TARGET ${whorl_pkg_config_modules})
find_package(nlohmann_json 3.11 REQUIRED)

whorl_add_library(whorl whorl)
whorl_add_folders(whorl base core sched scope time sync io net fs inspect runtime)
target_compile_features(whorl PUBLIC cxx_std_20)
target_include_directories(whorl PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(whorl PUBLIC Threads::Threads
  PRIVATE PkgConfig::whorl_dependencies ${CMAKE_DL_LIBS}
          # It is all headers, so users of the installed library need not have it.
          $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

option(WHORL_BUILD_TLS "Build whorl::tls if OpenSSL 3 is found" ON)
if(WHORL_BUILD_TLS)
  find_package(OpenSSL 3)
  if(OpenSSL_FOUND)
    add_subdirectory(tls)
  endif()
endif()

option(WHORL_BUILD_HTTP "Build whorl::http if libcurl 7.88 or later is found" ON)
if(WHORL_BUILD_HTTP)
  find_package(CURL 7.88)
  if(CURL_FOUND)
    add_subdirectory(http)
  endif()
endif()

add_subdirectory(testing)
