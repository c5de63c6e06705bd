#pragma once

#include <whorl/base/contract.hpp>
#include <whorl/core/operation.hpp>
#include <whorl/scope/spawned.hpp>

#include <memory>
#include <string_view>
#include <system_error>
#include <utility>

namespace whorl {
namespace detail {

struct handle_dropper {
  void operator()(spawned_base* record) const noexcept { record->drop_handle(); }
};

template <class T>
using handle_share = std::unique_ptr<spawned<T>, handle_dropper>;

template <class T>
class handle_awaiter final : public operation<T> {
 public:
  handle_awaiter(spawned<T>& record, handle_share<T> owned) noexcept
      : record_{&record}, owned_{std::move(owned)} {}

  [[nodiscard]] std::string_view describe() const noexcept override { return "a task's handle"; }

 private:
  bool begin() noexcept override { return !record_->add_waiter(*this); }
  bool withdraw() noexcept override { return record_->remove_waiter(*this); }

  outcome<T> finish() override {
    expects(record_->claim_result(), "the result of a handle was taken twice");
    if (record_->done.result.is_cancellation()) {
      return failure{std::errc::operation_canceled, "the awaited task was cancelled"};
    }
    return std::move(record_->done.result);
  }

  spawned<T>* record_;
  handle_share<T> owned_;
};

}  // namespace detail

/// The way to a spawned task's result, which can be taken once, by one waiter. Dropping a handle
/// cancels nothing. A handle may outlive its task, scope and runtime. Using an empty one throws
/// `usage_error`.
template <class T = void>
class handle {
 public:
  /// An empty handle.
  handle() = default;
  explicit handle(detail::spawned<T>& record) noexcept : record_{&record} {}

  /// False if the handle is empty.
  explicit operator bool() const noexcept { return record_ != nullptr; }

  /// Gives the task's result, or throws its exception; if the task was cancelled, that is
  /// `system_error(operation_canceled)`. Cancelling the wait leaves task and handle as they were.
  detail::handle_awaiter<T> operator co_await() & { return {record(), nullptr}; }
  detail::handle_awaiter<T> operator co_await() && {
    detail::spawned<T>& awaited = record();
    return {awaited, std::move(record_)};
  }

  /// As awaiting, for a thread outside any runtime. Throws `usage_error` on a worker.
  T get() {
    detail::refuse_to_block_a_worker("handle::get");
    return sync_wait(operator co_await());
  }

  /// Cancels the task, if it has not ended. Any thread may call this, even during a wait.
  void cancel() const { record().cancel(); }

  /// Whether the task has ended. Any thread may call this.
  [[nodiscard]] bool is_ready() const { return record().has_ended(); }

 private:
  detail::spawned<T>& record() const {
    detail::expects(record_ != nullptr, "used an empty handle");
    return *record_;
  }

  detail::handle_share<T> record_;
};

}  // namespace whorl
