#pragma once

// Bounded fan-out. In both forms calls may run in parallel, and all have ended when the await does.
// The first failure cancels the other calls, starts no more, and is thrown; further ones go to the
// runtime's error handler. Cancelling the awaiting task does the same, and gives `cancelled`.

#include <whorl/base/contract.hpp>
#include <whorl/base/moved.hpp>
#include <whorl/core/await_call.hpp>
#include <whorl/core/yield.hpp>
#include <whorl/scope/crew.hpp>
#include <whorl/scope/item_sources.hpp>
#include <whorl/scope/when_all.hpp>
#include <whorl/scope/work_list.hpp>

#include <cstddef>
#include <functional>
#include <mutex>
#include <optional>
#include <ranges>
#include <type_traits>
#include <utility>

namespace whorl {
namespace detail {

/// `fn(item)` gives something to await, with no value that would have to be dropped.
template <class Fn, class Item>
concept item_handler = async_function<Fn&, Item> && std::is_void_v<call_result_t<Fn, Item>>;

template <class Source, class Fn>
class item_crew final : public crew {
  using item = typename Source::item;

 public:
  template <class Items>
  item_crew(Items& items, std::size_t limit, Fn& fn) : crew{limit}, source_{items}, fn_{&fn} {
    source_.connect(*this);
  }

 private:
  std::mutex& source_mutex() noexcept override { return source_.mutex(); }

  task<> work() override { return serve(); }

  fallible<> serve() {
    for (bool is_new = true;; is_new = false) {
      outcome<> going = co_await whorl::attempt(whorl::checkpoint());
      std::optional<stored_t<item>> taken = take(is_new, going);
      if (!taken) {
        co_return std::move(going);
      }
      auto call = whorl::to_task(std::invoke(*fn_, static_cast<item&&>(*taken)));
      outcome<> ended = co_await whorl::attempt(std::move(call));
      if (!ended) {
        co_return std::move(ended);
      }
    }
  }

  /// Nothing means that the hand must end, with `going`.
  std::optional<stored_t<item>> take(bool is_new, outcome<>& going) {
    if constexpr (Source::is_lock_free) {
      // Such a source does not grow, so it is enough that each new hand hires the next.
      if (auto next = going && !is_new ? source_.take() : std::nullopt) {
        return next;
      }
    }
    const std::lock_guard lock{source_mutex()};
    if (is_new) {
      hand_arrived();
    }
    if (!source_.may_have_more()) {
      going = outcome<>{};  // A cancellation that leaves nothing undone has cut nothing short.
    }
    std::optional<stored_t<item>> taken = going ? source_.take() : std::nullopt;
    if (!taken) {
      hand_retired();
    } else if (source_.may_have_more()) {
      hire_if_allowed();
    }
    return taken;
  }

  Source source_;
  Fn* fn_;
};

/// `Items` is a reference if it is borrowed.
template <class Source, class Items, class Fn>
fallible<> run_for_each(Items items, std::size_t limit, Fn fn) {
  expects(limit != 0, "the limit of for_each must be at least one");
  item_crew<Source, Fn> hands{items, limit, fn};
  co_return co_await hands;
}

}  // namespace detail

/// Awaits `fn(element)` for each element, started in order and at most `limit` at a time. The range
/// is borrowed if it is an lvalue and owned if not; it is read as calls start, by one thread at a
/// time, so it may be endless. Throws `usage_error` if `limit` is zero.
template <std::ranges::input_range Range, class Fn>
  requires detail::item_handler<detail::owned_t<Fn>, detail::range_item_t<Range>>
fallible<> for_each(Range&& range, std::size_t limit, Fn&& fn) {
  detail::refuse_fragile_temporaries<Range, Fn>();
  return detail::run_for_each<detail::range_source<std::remove_reference_t<Range>>, Range,
                              detail::owned_t<Fn>>(std::forward<Range>(range), limit,
                                                   detail::pass<Fn>(fn));
}

/// The same for the items of a list, to which the calls may add. It ends when the list is empty and
/// no call is running. Items that were never started stay in the list. Throws `usage_error` if
/// another `for_each` is using the list.
template <class T, class Fn>
  requires detail::item_handler<detail::owned_t<Fn>, T>
fallible<> for_each(work_list<T>& list, std::size_t limit, Fn&& fn) {
  detail::refuse_fragile_temporaries<Fn>();
  return detail::run_for_each<detail::list_source<T>, work_list<T>&, detail::owned_t<Fn>>(
      list, limit, detail::pass<Fn>(fn));
}

task<> for_each(...) = delete;  // Pass (range, limit, f); f gives task<>, or use when_all.

}  // namespace whorl
