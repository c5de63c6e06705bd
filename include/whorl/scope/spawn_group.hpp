#pragma once

#include <whorl/base/moved.hpp>
#include <whorl/core/group.hpp>
#include <whorl/scope/handle.hpp>
#include <whorl/scope/spawned.hpp>

#include <utility>

namespace whorl::detail {

/// Adds spawned members to `Base`, which is a `group`.
template <std::derived_from<group> Base>
class spawn_group : public Base {
 public:
  /// Gives an empty handle if the group has ended. The arguments are untouched then.
  template <class Fn, class... Args>
  handle<spawn_result_t<Fn, Args...>> try_spawn(Fn&& fn, Args&&... args) {
    using result_type = spawn_result_t<Fn, Args...>;
    using record = spawned_call<result_type, owned_t<Fn>, owned_t<Args>...>;
    auto* const made = try_make_member<record>(std::forward<Fn>(fn), std::forward<Args>(args)...);
    if (made == nullptr) [[unlikely]] {
      return {};
    }
    this->inherited().home->launch(*made);
    return handle<result_type>{*made};
  }

  /// The first half of `try_spawn`. The caller must give the member a handle, and get it run.
  template <std::derived_from<spawned_base> Record, class... Given>
  Record* try_make_member(Given&&... given) {
    if (!this->admit()) [[unlikely]] {
      return nullptr;
    }
    try {
      return new Record{*this, pass<Given>(given)...};
    } catch (...) {
      this->leave_from_anywhere();
      throw;
    }
  }

 protected:
  template <class... Args>
  explicit spawn_group(Args... args) noexcept : Base{args...} {
    this->allow_admission();
  }
  ~spawn_group() = default;

  /// Decides what becomes of a member's failure, which may be cancellation. Whatever it leaves in
  /// `why` is what the handle gives.
  virtual void member_failed(failure& why) noexcept = 0;

  void start(fiber& member) noexcept final {
    context.hooks->tasks_started.increment();
    if (static_cast<spawned_base&>(member).call()) {
      member.resume();
    } else {
      spawn_group::member_ended(member);
    }
  }

  void member_ended(fiber& member) noexcept override {
    auto& record = static_cast<spawned_base&>(member);
    if (failure* const why = record.wind_up()) [[unlikely]] {
      member_failed(*why);
    }
    this->unlink(record);
    context.hooks->tasks_finished.increment();
    record.publish_result();
    this->leave();
  }
};

}  // namespace whorl::detail
