#pragma once

// An HTTP client. Link `whorl::http`.

#include <whorl/http/client.hpp>
#include <whorl/http/errc.hpp>
#include <whorl/http/url.hpp>
