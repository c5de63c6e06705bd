#pragma once

#include <whorl/runtime/runtime.hpp>

#include <utility>

namespace whorl {

/// Runs `operand` on a runtime of its own, blocks until it ends, and gives its result or throws
/// its exception. Throws what `runtime`'s constructor throws, and `usage_error` on a worker.
template <awaitable Operand>
detail::task_result_t<Operand> run(runtime_options options, Operand&& operand) {
  detail::refuse_to_block_a_worker("whorl::run");
  return runtime{std::move(options)}.block_on(std::forward<Operand>(operand));
}

template <awaitable Operand>
detail::task_result_t<Operand> run(Operand&& operand) {
  return whorl::run(runtime_options{}, std::forward<Operand>(operand));
}

/// The same for `fn(args...)`, with copies of both that last until it ends.
template <class Fn, class... Args>
  requires spawnable<Fn, Args...>
detail::spawn_result_t<Fn, Args...> run(runtime_options options, Fn&& fn, Args&&... args) {
  detail::refuse_to_block_a_worker("whorl::run");
  return runtime{std::move(options)}
      .submit(std::forward<Fn>(fn), std::forward<Args>(args)...)
      .get();
}

template <class Fn, class... Args>
  requires spawnable<Fn, Args...>
detail::spawn_result_t<Fn, Args...> run(Fn&& fn, Args&&... args) {
  return whorl::run(runtime_options{}, std::forward<Fn>(fn), std::forward<Args>(args)...);
}

void run(...) = delete;  // Pass a task f(x), or (f, x); x may need std::ref or std::move.
void run(runtime_options, ...) = delete;  // Then pass a task f(x), or (f, x).

}  // namespace whorl
