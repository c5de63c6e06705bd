#pragma once

// The one place that holds whorl's version: the build reads it from here. Until 1.0, a new minor
// version may change the API and the ABI, and a new patch changes neither.

#define WHORL_VERSION_MAJOR 0
#define WHORL_VERSION_MINOR 1
#define WHORL_VERSION_PATCH 0

/// One number for `#if`: 1.2.3 is 10203.
#define WHORL_VERSION \
  (WHORL_VERSION_MAJOR * 10000 + WHORL_VERSION_MINOR * 100 + WHORL_VERSION_PATCH)
