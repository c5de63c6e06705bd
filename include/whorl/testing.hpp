#pragma once

// Deterministic simulation, for tests. Link to `whorl::testing`.

#include <whorl/testing/cancellation.hpp>
#include <whorl/testing/explore.hpp>
#include <whorl/testing/network.hpp>
#include <whorl/testing/options.hpp>
#include <whorl/testing/simulate.hpp>
#include <whorl/testing/simulation_failure.hpp>
