#pragma once

#include "http/engine.hpp"

#include <cstddef>
#include <memory>
#include <mutex>
#include <vector>

namespace whorl::detail {

/// Spreads transfers over engines of bounded size. libcurl searches all the connections of a multi
/// handle for each transfer, so one engine would cost quadratic time, and use one core.
///
/// A transfer goes to the first engine with room, where it is likeliest to find a connection open.
/// Any thread may use the pool.
class engine_pool {
 public:
  /// Room for one transfer in an engine.
  class seat {
   public:
    /// Throws `std::system_error`.
    explicit seat(engine_pool& pool);
    seat(const seat&) = delete;
    seat& operator=(const seat&) = delete;
    ~seat();

    http_engine* operator->() const noexcept { return engine_; }

    /// Whether a whole engine was full already.
    [[nodiscard]] bool is_crowded() const noexcept { return index_ != 0; }

   private:
    engine_pool* pool_;
    std::size_t index_ = 0;
    http_engine* engine_;
  };

  explicit engine_pool(http_engine::sharing connections) noexcept : connections_{connections} {}

 private:
  struct slot {
    std::unique_ptr<http_engine> engine;
    std::size_t seats_taken = 0;
  };

  const http_engine::sharing connections_;
  std::mutex mutex_;
  std::vector<slot> slots_;
};

}  // namespace whorl::detail
