#pragma once

#include <whorl/base/contract.hpp>
#include <whorl/base/stored.hpp>
#include <whorl/core/group.hpp>
#include <whorl/sched/fork_deque.hpp>
#include <whorl/scope/branch.hpp>

#include <array>
#include <cstddef>
#include <string_view>
#include <tuple>
#include <utility>

namespace whorl::detail {

template <std::size_t Index, class T>
struct numbered_branch : branch<T> {
  using branch<T>::branch;
};

template <class Indices, class... T>
class fixed_join;

/// Runs a fixed number of children. All but the first go on the deque; each is taken back and run
/// as a nested call once the one before has ended. If that works to the end, nothing atomic has
/// happened and the owner never suspends. At the first child that suspends, fails or is stolen, the
/// owner parks and leaves the rest to the run loop.
template <std::size_t... I, class... T>
class [[nodiscard]] fixed_join<std::index_sequence<I...>, T...> final : public group {
  static constexpr std::size_t count = sizeof...(T);
  static_assert(count - 1 <= fork_deque::default_capacity, "Pass this many children in a vector.");

  template <class>
  using frame_for = unstarted_frame;

 public:
  using values = std::tuple<value_t<T>...>;

  explicit fixed_join(frame_for<T>... children) noexcept : branches_{*this} {
    (at<I>().resume_at(children.release()), ...);
  }
  fixed_join(fixed_join&& unstarted) noexcept
      : fixed_join{unstarted.template take_unstarted<I>()...} {}
  ~fixed_join() {
    if (!took_effect()) [[unlikely]] {
      (take_unstarted<I>(), ...);
    }
  }

  [[gnu::always_inline]] bool await_ready() noexcept { return enter() && fork(); }

  outcome<values> await_outcome() {
    if (!all_succeeded()) {
      return std::move(first_failure());
    }
    return take_values();
  }

  [[gnu::always_inline]] values await_resume() {
    if (!all_succeeded()) [[unlikely]] {
      first_failure().raise();
    }
    // With these, the destructor has nothing left to test.
    assume(took_effect() && first_failure().is_cancellation());
    return take_values();
  }

  [[nodiscard]] std::string_view describe() const noexcept override { return "when_all"; }

 private:
  struct branches : numbered_branch<I, T>... {
    explicit branches(group& parent) noexcept : numbered_branch<I, T>{parent}... {}
  };

  template <std::size_t Index>
  auto& at() noexcept {
    return static_cast<numbered_branch<Index, std::tuple_element_t<Index, std::tuple<T...>>>&>(
        branches_);
  }

  template <std::size_t Index>
  unstarted_frame take_unstarted() noexcept {
    unstarted_frame child{at<Index>().resume_point()};
    at<Index>().resume_at(nullptr);
    return child;
  }

  bool all_succeeded() noexcept { return (at<I>().done.result.has_value() && ...); }
  values take_values() { return values{std::forward<value_t<T>>(*at<I>().done.result)...}; }

  bool begin() noexcept override { return fork(); }

  [[gnu::always_inline]] bool fork() noexcept {
    open(count);
    (at<I>().load(unstarted_frame{at<I>().resume_point()}), ...);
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

  void member_ended(fiber& member) noexcept override {
    unlink(member);
    const auto check = [&](auto& child) {
      if (&child == &member && !child.done.result.has_value()) {
        fail(child.done.result.take_error());
      }
    };
    (check(at<I>()), ...);
    leave();
  }

  branches branches_;
};

}  // namespace whorl::detail
