whorl_add_optional_library(http CURL::libcurl)
