#pragma once

#include <whorl/base/contract.hpp>
#include <whorl/base/stored.hpp>
#include <whorl/core/group.hpp>
#include <whorl/core/outcome.hpp>
#include <whorl/sched/fork_deque.hpp>

#include <array>
#include <cstddef>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

namespace whorl::detail {

template <std::size_t Index, class Child>
struct numbered : Child {
  using Child::Child;
};

template <class Indices, class... Child>
class fixed_join;

/// Runs a fixed number of children, of the kinds in join_children.hpp. All but the first go on the
/// deque; each is taken back and run as a nested call once the one before has ended. If that works
/// to the end, nothing atomic has happened and the owner never suspends. At the first child that
/// suspends, fails or is stolen, the owner parks and leaves the rest to the run loop.
template <std::size_t... I, class... Child>
class [[nodiscard]] fixed_join<std::index_sequence<I...>, Child...> final : public group {
  static constexpr std::size_t count = sizeof...(Child);
  static_assert(count - 1 <= fork_deque::default_capacity, "Pass this many children in a vector.");

  static constexpr bool all_may_be_ready = (Child::may_be_ready && ...);

 public:
  using values = std::tuple<value_t<typename Child::value_type>...>;

  [[gnu::always_inline]] explicit fixed_join(typename Child::source... sources)
      : children_{*this, sources...} {
    (at<I>().adopt(sources), ...);
  }
  fixed_join(fixed_join&& unstarted) noexcept(
      (std::is_nothrow_move_constructible_v<typename Child::source> && ...))
      : fixed_join{unstarted.template at<I>().move_out()...} {}
  ~fixed_join() {
    if (!took_effect()) [[unlikely]] {
      (at<I>().disown(), ...);
    }
  }

  [[gnu::always_inline]] bool await_ready() noexcept { return enter() && fork(); }

  outcome<values> await_outcome() {
    if (!succeeded()) {
      return std::move(first_failure());
    }
    return take_values();
  }

  [[gnu::always_inline]] values await_resume() {
    if (!succeeded()) [[unlikely]] {
      first_failure().raise();
    }
    // With these, the destructor has nothing left to test.
    assume(took_effect() && first_failure().is_cancellation());
    return take_values();
  }

  [[nodiscard]] std::string_view describe() const noexcept override { return "when_all"; }

 private:
  struct children : numbered<I, Child>... {
    [[gnu::always_inline]] explicit children(group& parent, typename Child::source&... sources)
        : numbered<I, Child>{parent, sources}... {}
  };

  template <std::size_t Index>
  auto& at() noexcept {
    return static_cast<numbered<Index, std::tuple_element_t<Index, std::tuple<Child...>>>&>(
        children_);
  }

  /// Calls `visit` with the child that `member` is.
  void with_child(fiber& member, auto visit) noexcept {
    ((&member == &at<I>() ? visit(at<I>()) : void()), ...);
  }

  bool all_have_values() noexcept { return (at<I>().done.result.has_value() && ...); }
  bool succeeded() noexcept { return all_have_values() && (!all_may_be_ready || took_effect()); }
  values take_values() {
    return values{std::forward<value_t<typename Child::value_type>>(*at<I>().done.result)...};
  }

  bool begin() noexcept override { return fork(); }

  [[gnu::always_inline]] bool fork() noexcept {
    if (all_may_be_ready && all_have_values()) {
      return true;
    }
    open(count);
    (at<I>().prepare(), ...);
    if constexpr (count > 1) {
      push_all_but_first(std::make_index_sequence<count - 1>{});
    }
    if ((run<I>() && ...)) [[likely]] {
      context.current = owner();
      return true;
    }
    return false;
  }

  template <std::size_t... Age>
  [[gnu::always_inline]] void push_all_but_first(std::index_sequence<Age...> /*ages*/) noexcept {
    context.forks->push(std::array<job*, count - 1>{&at<count - 1 - Age>()...});
  }

  template <std::size_t Index>
  [[gnu::always_inline]] bool run() noexcept {
    auto& child = at<Index>();
    if ((Index != 0 && !context.forks->take_back()) || !child.run_inline()) [[unlikely]] {
      give_up_inline(Index, nullptr);
      return false;
    }
    if (!child.ended_quietly()) [[unlikely]] {
      give_up_inline(Index, &child);
      return false;
    }
    return true;
  }

  void start(fiber& member) noexcept override {
    bool goes_on = false;
    with_child(member, [&](auto& child) { goes_on = child.start(); });
    if (goes_on) {
      member.resume();
    } else {
      member_ended(member);
    }
  }

  void member_ended(fiber& member) noexcept override {
    unlink(member);
    with_child(member, [&](auto& child) {
      if (!child.done.result.has_value()) {
        fail(child.done.result.take_error());
      }
    });
    leave();
  }

  children children_;
};

}  // namespace whorl::detail
