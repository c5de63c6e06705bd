whorl_add_optional_library(tls OpenSSL::SSL)
