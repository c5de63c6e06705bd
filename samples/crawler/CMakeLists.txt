find_package(LibXml2 QUIET)
find_package(nlohmann_json 3 QUIET)
if(NOT TARGET whorl::http OR NOT LibXml2_FOUND OR NOT nlohmann_json_FOUND)
  message(STATUS "The crawler is left out: it needs whorl::http, libxml2 and nlohmann_json")
  return()
endif()

find_package(Iconv REQUIRED)

add_executable(crawler)
whorl_add_folders(crawler .)
whorl_warnings(crawler)
set_target_properties(crawler PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/samples)
target_link_libraries(crawler PRIVATE
  whorl::http CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json LibXml2::LibXml2 Iconv::Iconv)
