#pragma once

// Where the hands of a `for_each` get their items. `take` and `may_have_more` need `mutex()`,
// unless the source `is_lock_free`. `connect` lets a source that grows hire hands; it is undone
// when the source is destroyed.

#include <whorl/base/contract.hpp>
#include <whorl/base/frugal_atomic.hpp>
#include <whorl/base/stored.hpp>
#include <whorl/scope/crew.hpp>
#include <whorl/scope/work_list.hpp>

#include <cstddef>
#include <mutex>
#include <optional>
#include <ranges>
#include <span>
#include <type_traits>
#include <utility>

namespace whorl::detail {

/// What a call is given of a range: the element itself if it stays put when the iterator moves on,
/// and otherwise a value of its own.
template <std::ranges::input_range Range, class Reference = std::ranges::range_reference_t<Range>>
using range_item_t =
    std::conditional_t<std::ranges::forward_range<Range> && !std::is_rvalue_reference_v<Reference>,
                       Reference, std::ranges::range_value_t<Range>>;

template <std::ranges::input_range Range>
class range_source {
 public:
  using item = range_item_t<Range>;
  static constexpr bool is_lock_free = false;

  explicit range_source(Range& range) noexcept : range_{&range} {}

  std::mutex& mutex() noexcept { return mutex_; }
  void connect(crew& /*hands*/) noexcept {}

  /// A single-pass range is advanced only when an item is wanted, as that may consume something.
  std::optional<stored_t<item>> take() {
    if (!may_have_more()) {
      return std::nullopt;
    }
    is_spent_ = true;  // Stays so if the range throws.
    if (at_) {
      ++*at_;
    } else {
      at_.emplace(std::ranges::begin(*range_));
    }
    const auto end = std::ranges::end(*range_);
    if (*at_ == end) {
      return std::nullopt;
    }
    std::optional<stored_t<item>> taken{std::in_place, **at_};
    if constexpr (std::sized_sentinel_for<std::ranges::sentinel_t<Range>, iterator>) {
      is_spent_ = end - *at_ == 1;
    } else {
      is_spent_ = false;
    }
    return taken;
  }

  [[nodiscard]] bool may_have_more() const noexcept { return !is_spent_; }

 private:
  using iterator = std::ranges::iterator_t<Range>;

  std::mutex mutex_;
  Range* range_;
  /// At the item that was taken last.
  std::optional<iterator> at_;
  bool is_spent_ = false;
};

/// Finding an element of an array runs none of the user's code, so hands need only draw a number.
template <std::ranges::contiguous_range Range>
  requires std::ranges::sized_range<Range>
class range_source<Range> {
 public:
  using item = range_item_t<Range>;
  static constexpr bool is_lock_free = true;

  explicit range_source(Range& range)
      : elements_{std::ranges::data(range), std::ranges::size(range)} {}

  std::mutex& mutex() noexcept { return mutex_; }
  void connect(crew& /*hands*/) noexcept {}

  std::optional<stored_t<item>> take() noexcept {
    const std::size_t index = drawn_.fetch_add(1);
    if (index >= elements_.size()) {
      return std::nullopt;
    }
    return elements_[index];
  }

  [[nodiscard]] bool may_have_more() const noexcept { return drawn_.load() < elements_.size(); }

 private:
  std::mutex mutex_;
  std::span<std::remove_reference_t<item>> elements_;
  frugal_atomic<std::size_t> drawn_{0};
};

template <class T>
class list_source {
 public:
  using item = T;
  static constexpr bool is_lock_free = false;

  explicit list_source(work_list<T>& list) noexcept : list_{&list} {}
  list_source(const list_source&) = delete;
  list_source& operator=(const list_source&) = delete;
  ~list_source() {
    if (is_connected_) {
      const std::lock_guard lock{mutex()};
      list_->crew_ = nullptr;
    }
  }

  std::mutex& mutex() noexcept { return list_->mutex_; }

  void connect(crew& hands) {
    const std::lock_guard lock{mutex()};
    expects(list_->crew_ == nullptr, "a work_list was given to two for_each calls at once");
    list_->crew_ = &hands;
    is_connected_ = true;
  }

  std::optional<T> take() { return list_->pop_locked(); }
  [[nodiscard]] bool may_have_more() const noexcept { return !list_->items_.empty(); }

 private:
  work_list<T>* list_;
  bool is_connected_ = false;
};

}  // namespace whorl::detail
