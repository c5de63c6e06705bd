#pragma once

#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

namespace whorl::detail {

/// A value for many readers, or nothing. Copying and filling one allocate nothing and copy no `T`
/// with code of its own, so both may be done under a `wait_lock`.
template <class T>
class shared_value {
 public:
  /// One that `fill` may be called on. Throws `std::bad_alloc`.
  static shared_value with_room() {
    shared_value made;
    made.room_ = std::make_shared<std::optional<T>>();
    return made;
  }

  void fill(T&& value) noexcept { room_->emplace(std::move(value)); }

  explicit operator bool() const noexcept { return room_ && room_->has_value(); }
  const T& operator*() const noexcept { return **room_; }

 private:
  std::shared_ptr<std::optional<T>> room_;
};

/// What is cheaper to copy than to count references to.
template <class T>
concept plain_and_small =
    std::is_trivially_copyable_v<T> && std::is_trivially_copy_assignable_v<T> && sizeof(T) <= 64;

template <plain_and_small T>
class shared_value<T> {
 public:
  static shared_value with_room() noexcept { return {}; }

  void fill(T&& value) noexcept { copy_.emplace(std::move(value)); }

  explicit operator bool() const noexcept { return copy_.has_value(); }
  const T& operator*() const noexcept { return *copy_; }

 private:
  std::optional<T> copy_;
};

}  // namespace whorl::detail
