#pragma once

#include <whorl/inspect/dump.hpp>
#include <whorl/inspect/task_chain.hpp>

#include "support/support.hpp"

#include <latch>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

// Short, since the names of these tests' coroutines are what they check.
namespace app {

using namespace whorl;
using namespace whorl::test;

inline bool has(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// The first dump that has `awaited` in it, or else the last of many.
inline std::string dump_with(std::string_view awaited) {
  const auto give_up = clock::now() + 10s;
  for (;; std::this_thread::sleep_for(1ms)) {
    std::string dump = dump_tasks();
    if (has(dump, awaited) || clock::now() > give_up) {
      return dump;
    }
  }
}

inline std::vector<std::string> functions_of(const task_chain& chain) {
  std::vector<std::string> names;
  names.reserve(chain.frames.size());
  for (const task_frame& frame : chain.frames) {
    names.push_back(frame.function);
  }
  return names;
}

inline task<> rest() {
  co_await forever();
}

inline task<> block_until(std::latch* released) {
  released->wait();
  co_return;
}

inline task<long> fib(int n) {
  if (n < 2) {
    co_return n;
  }
  const auto halves = co_await when_all(fib(n - 1), fib(n - 2));
  co_return std::get<0>(halves) + std::get<1>(halves);
}

}  // namespace app
