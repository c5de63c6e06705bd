#pragma once

// The jobs of a serial executor stand in a line, and each calls the next as it leaves. A job is a
// member of its runtime from the start, so that shutdown and back-pressure see it, but it is queued
// only when its turn has come, or when it has been cancelled and need only be dropped.

#include <whorl/base/intrusive_list.hpp>
#include <whorl/core/fallible.hpp>
#include <whorl/core/operation.hpp>
#include <whorl/scope/spawned.hpp>

#include <memory>
#include <string_view>
#include <utility>

namespace whorl::detail {

struct serial_line;

/// A place in a line, and the wait until that is the first.
class serial_ticket final : public operation<>, public list_node {
 public:
  explicit serial_ticket(std::shared_ptr<serial_line> line) noexcept : line_{std::move(line)} {}
  ~serial_ticket() { leave(); }

  /// In place of awaiting: gets into the line, and has the fiber started in its turn.
  void line_up(fiber& unlaunched) noexcept;

  /// Leaves the line, wherever in it the ticket is. Further calls do nothing.
  void leave() noexcept;

  [[nodiscard]] std::string_view describe() const noexcept override {
    return "its turn at a serial executor";
  }

 private:
  bool begin() noexcept override;
  bool withdraw() noexcept override;
  outcome<> finish() override { return {}; }

  std::shared_ptr<serial_line> line_;
  bool is_in_line_ = false;
  /// Under the line's lock. Whoever clears it ends the wait.
  bool is_waiting_ = false;
};

template <class T, class Fn, class... Args>
class serial_job final : public spawned_call<T, Fn, Args...> {
  using plain_job = spawned_call<T, Fn, Args...>;

 public:
  template <class... Given>
  serial_job(group& parent, const std::shared_ptr<serial_line>& line, Given&&... given)
      : plain_job{parent, std::forward<Given>(given)...}, ticket_{line} {}

  void line_up() noexcept { ticket_.line_up(*this); }

  /// A job that is cancelled may be out of turn.
  bool call() noexcept override { return !this->is_cancelled() && plain_job::call(); }

  failure* wind_up() noexcept override {
    failure* const why = plain_job::wind_up();
    ticket_.leave();
    return why;
  }

 private:
  serial_ticket ticket_;
};

/// A job in the shape of a task, which gets into the line when it is run.
template <class T>
fallible<T> run_in_turn(std::shared_ptr<serial_line> line, task<T> work) {
  serial_ticket ticket{std::move(line)};
  co_await ticket;
  co_return co_await whorl::attempt(std::move(work));
}

}  // namespace whorl::detail
