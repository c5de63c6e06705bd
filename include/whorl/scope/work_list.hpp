#pragma once

#include <whorl/base/contract.hpp>
#include <whorl/scope/crew.hpp>

#include <concepts>
#include <cstddef>
#include <deque>
#include <initializer_list>
#include <mutex>
#include <optional>
#include <utility>

namespace whorl {
namespace detail {
template <class T>
class list_source;
}

/// Items for `for_each`, first in first out, to which more may be added while it runs. Any thread
/// may call its members.
template <std::move_constructible T>
class work_list {
 public:
  work_list() = default;
  work_list(std::initializer_list<T> first) : items_(first) {}
  work_list(const work_list&) = delete;
  work_list& operator=(const work_list&) = delete;
  ~work_list() {
    detail::invariant(crew_ == nullptr, "a work_list was destroyed while for_each was using it");
  }

  /// Adds an item, and never waits. One that comes too late for a `for_each` stays in the list.
  void push(T item) {
    const std::lock_guard lock{mutex_};
    items_.push_back(std::move(item));
    if (crew_ != nullptr) {
      crew_->hire_if_allowed();
    }
  }

  /// Takes the oldest item that has not been started, if there is one.
  std::optional<T> try_pop() {
    const std::lock_guard lock{mutex_};
    return pop_locked();
  }

  /// How many items have not been started.
  [[nodiscard]] std::size_t size() const {
    const std::lock_guard lock{mutex_};
    return items_.size();
  }

 private:
  friend class detail::list_source<T>;

  std::optional<T> pop_locked() {
    if (items_.empty()) {
      return std::nullopt;
    }
    std::optional<T> oldest{std::in_place, std::move(items_.front())};
    items_.pop_front();
    return oldest;
  }

  mutable std::mutex mutex_;
  std::deque<T> items_;
  detail::crew* crew_ = nullptr;
};

}  // namespace whorl
