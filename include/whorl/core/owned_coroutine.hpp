#pragma once

#include <coroutine>
#include <memory>

namespace whorl::detail {

template <class Promise>
struct frame_destroyer {
  void operator()(Promise* promise) const noexcept {
    std::coroutine_handle<Promise>::from_promise(*promise).destroy();
  }
};

/// Owns a suspended coroutine through its promise.
template <class Promise>
using owned_coroutine = std::unique_ptr<Promise, frame_destroyer<Promise>>;

}  // namespace whorl::detail
