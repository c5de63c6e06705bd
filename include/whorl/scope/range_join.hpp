#pragma once

// Runs children 0 to n-1, each made only when it is about to run.
//
// A *lane* is a fiber with a range of children. Before it runs one, it offers the rest of its range
// as a second lane on the deque; if the child ends inline and the offer is still there, it takes
// the offer back and goes on. So a range that nobody steals from needs two lanes in all, and one
// whose children all suspend gets a lane each. A thief halves what it takes, so that the steals of
// a long range are logarithmic in number. Each child is one share of the group.

#include <whorl/core/fallible.hpp>
#include <whorl/core/frame_pool.hpp>
#include <whorl/core/group.hpp>
#include <whorl/core/maybe_ready.hpp>
#include <whorl/sched/fork_deque.hpp>
#include <whorl/scope/branch.hpp>

#include <atomic>
#include <cstddef>
#include <memory>
#include <string_view>
#include <utility>

namespace whorl::detail {

/// `Make` turns an index into an awaitable. `Results` is one of those in join_results.hpp.
template <class Make, class Results>
class [[nodiscard]] range_join final : public group {
  using made_type = std::invoke_result_t<Make&, std::size_t>;
  using child_type = task_result_t<made_type>;

 public:
  using values = typename Results::type;

  range_join(std::size_t count, Make make)
      : count_{count}, make_{std::move(make)}, results_{count} {}
  range_join(range_join&& unstarted) noexcept(std::is_nothrow_move_constructible_v<Make>)
      : count_{unstarted.count_},
        make_{std::move(unstarted.make_)},
        results_{std::move(unstarted.results_)} {}

  bool await_ready() noexcept { return enter() && begin(); }

  outcome<values> await_outcome() {
    if (!succeeded()) {
      return std::move(first_failure());
    }
    if constexpr (std::is_void_v<values>) {
      return {};
    } else {
      return results_.take();
    }
  }

  values await_resume() {
    if (!succeeded()) [[unlikely]] {
      first_failure().raise();
    }
    return results_.take();
  }

  [[nodiscard]] std::string_view describe() const noexcept override { return "when_all"; }

 private:
  struct lane : branch<child_type>, pooled {
    lane(group& parent, std::size_t from, std::size_t to) noexcept
        : branch<child_type>{parent, job::step::start}, first{from}, index{from}, end{to} {}

    /// Children from `first` up to `index` have succeeded, but their shares are not given up yet.
    std::size_t first;
    std::size_t index;
    std::size_t end;
    const thread_context* offered_by = &context;
  };

  [[nodiscard]] bool succeeded() const noexcept {
    return took_effect() && !is_incomplete_.load(std::memory_order_relaxed);
  }

  bool begin() noexcept override {
    if (count_ == 0) {
      return true;
    }
    open(count_);
    lane* self = nullptr;
    try {
      self = new lane{*this, 0, count_};
    } catch (...) {
      abandon(failure::current_exception());
      return true;
    }
    self->next_step = job::step::resume;
    const bool ended = work(*self);
    if (ended && self->ended_quietly() && self->index + 1 == count_ && keep_result(*self))
        [[likely]] {
      delete self;
      context.current = owner();
      return true;
    }
    give_up_inline(0, ended ? self : nullptr);
    return false;
  }

  void start(fiber& member) noexcept override {
    auto& self = static_cast<lane&>(member);
    // A simulation has one thread, which stands for any thief.
    const bool is_stolen = self.offered_by != &context || is_simulated();
    if (is_stolen && self.end - self.index > 2 && !self.is_cancelled()) {
      const std::size_t middle = self.index + (self.end - self.index) / 2;
      try {
        context.forks->push(*new lane{*this, middle, self.end});
        self.end = middle;
      } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): halving is optional.
      }
    }
    self.offered_by = &context;
    if (work(self)) {
      member_ended(self);
    }
  }

  /// Runs children for as long as that goes quietly. True if the lane has ended, with the result of
  /// its last child in it; false if it has suspended.
  [[gnu::always_inline]] bool work(lane& self) noexcept {
    std::unique_ptr<lane> offer;
    context.current = &self;
    for (const std::size_t end = self.end;; ++self.index, self.end = end) {
      if (context.needs_attention()) [[unlikely]] {
        if (context.attend()) {
          self.next_step = job::step::start;
          context.step_aside(self);
          return false;
        }
        if (self.is_cancelled()) {
          return true;
        }
      }
      const std::size_t next = self.index + 1;
      try {
        if (next != end && !offer) {
          offer.reset(new lane{*this, next, end});
        }
        make_child(self);
      } catch (...) {
        self.done.result.fail(failure::current_exception());
        return true;
      }
      if (is_maybe_ready<made_type> && self.done.result.has_value()) {
        if (next == end || !keep_result(self)) {
          return true;
        }
        continue;
      }
      self.end = next;
      if (next == end) {
        return self.run_inline();
      }
      lane* const rest = offer.release();
      rest->first = rest->index = next;
      context.forks->push(*rest);
      if (!self.run_inline()) [[unlikely]] {
        return false;
      }
      if (!self.ended_quietly() || !context.forks->take_back()) [[unlikely]] {
        return true;
      }
      offer.reset(rest);
      if (!keep_result(self)) [[unlikely]] {
        self.end = end;
        return true;
      }
    }
  }

  /// Loads the lane with its next child, or with the result of one that needs no running.
  [[gnu::always_inline]] void make_child(lane& self) {
    if constexpr (is_maybe_ready<made_type>) {
      made_type child = make_(self.index);
      if (unstarted_frame frame = unpack(child, self.done.result); frame.get() != nullptr) {
        self.load(std::move(frame));
      }
    } else {
      auto child = whorl::to_task(make_(self.index));
      self.load(take_frame(child));
    }
  }

  /// Moves the child's value out of the lane. False if that threw, which becomes the result.
  bool keep_result(lane& self) noexcept {
    try {
      results_.put(self.index, std::forward<value_t<child_type>>(*self.done.result));
      self.done.result.fail(failure::cancellation());
      return true;
    } catch (...) {
      self.done.result.fail(failure::current_exception());
      return false;
    }
  }

  void member_ended(fiber& member) noexcept override {
    auto& self = static_cast<lane&>(member);
    unlink(self);
    if (!self.done.result.has_value() || !keep_result(self)) {
      abandon(self.done.result.take_error());
    }
    const std::size_t shares = self.end - self.first;
    delete &self;
    leave(shares);
  }

  void abandon(failure why) noexcept {
    is_incomplete_.store(true, std::memory_order_relaxed);  // Published by `leave`.
    fail(std::move(why));
  }

  std::atomic<bool> is_incomplete_{false};
  std::size_t count_;
  [[no_unique_address]] Make make_;
  [[no_unique_address]] Results results_;
};

}  // namespace whorl::detail
