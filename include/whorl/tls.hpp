#pragma once

// TLS over any stream. Link to whorl::tls.

#include <whorl/tls/context.hpp>
#include <whorl/tls/credentials.hpp>
#include <whorl/tls/errc.hpp>
#include <whorl/tls/stream.hpp>
