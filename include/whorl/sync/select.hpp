#pragma once

#include <whorl/base/contract.hpp>
#include <whorl/base/stored.hpp>
#include <whorl/core/awaitable.hpp>
#include <whorl/core/task.hpp>
#include <whorl/sync/queued_operation.hpp>
#include <whorl/sync/selection.hpp>
#include <whorl/time/sleep.hpp>

#include <array>
#include <concepts>
#include <cstddef>
#include <optional>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>

namespace whorl {

/// The type of `otherwise`.
struct otherwise_t {
  explicit otherwise_t() = default;
};

/// The branch of a `select` that is taken, without waiting, when no other is ready.
inline constexpr otherwise_t otherwise{};

namespace detail {

template <class Branch>
concept queued_branch = std::derived_from<Branch, queue_entry> && Branch::is_selectable;

template <class Branch>
concept timer_branch = std::derived_from<Branch, sleep_until_operation>;

template <class Branch>
struct unwrap_optional {
  using type = Branch;
};
template <class Branch>
struct unwrap_optional<std::optional<Branch>> {
  using type = Branch;
};

/// A branch without the `std::optional` that `only_if` puts around it.
template <class Branch>
using bare_branch_t = typename unwrap_optional<Branch>::type;

}  // namespace detail

/// What `select` can choose among: a send, a receive or another `queued_operation`, a sleep,
/// `otherwise`, or one of those in `only_if`.
template <class Branch>
concept selectable = detail::queued_branch<detail::bare_branch_t<Branch>> ||
                     detail::timer_branch<detail::bare_branch_t<Branch>> ||
                     std::same_as<detail::bare_branch_t<Branch>, otherwise_t>;

namespace detail {

/// What `select` does with a branch of each kind.
struct branch_access {
  using kind = selection::branch::kind;

  static selection::branch describe(queue_entry& entry) noexcept {
    return {.is = kind::queued, .entry = &entry};
  }
  static selection::branch describe(timer_branch auto& sleep) noexcept {
    return {.is = kind::timer, .remaining = sleep.remaining()};
  }
  static selection::branch describe(otherwise_t /*tag*/) noexcept { return {.is = kind::fallback}; }

  template <class T, class Entry>
  static outcome<T> finish(queued_operation<T, Entry>& winner) {
    return winner.finish();
  }
  static outcome<> finish(sleep_until_operation& /*winner*/) { return {}; }
  static outcome<> finish(otherwise_t /*winner*/) { return {}; }
};

template <class Branch>
using branch_result_t =
    stored_t<typename decltype(branch_access::finish(std::declval<Branch&>()))::value_type>;

template <class... Branches>
class select_operation final : public operation<std::variant<branch_result_t<Branches>...>> {
  using choice = std::variant<branch_result_t<Branches>...>;
  using indices = std::index_sequence_for<Branches...>;

 public:
  explicit select_operation(std::optional<Branches>... given) : operations_{std::move(given)...} {
    expects(std::apply([](const auto&... each) { return (each.has_value() || ...); }, operations_),
            "every branch of a select is switched off, so it would wait for ever");
  }

  [[nodiscard]] std::string_view describe() const noexcept override { return "a select"; }

 private:
  bool begin() noexcept override {
    [&]<std::size_t... Index>(std::index_sequence<Index...> /*all*/) {
      (note_branch<Index>(), ...);
    }(indices{});
    return selection_.begin(*this, branches_);
  }

  template <std::size_t Index>
  void note_branch() noexcept {
    if (auto& given = std::get<Index>(operations_)) {
      branches_[Index] = branch_access::describe(*given);
    }
    branches_[Index].drawn = Index;
  }

  bool withdraw() noexcept override { return selection_.withdraw(); }
  outcome<choice> finish() override { return finish_from<0>(selection_.conclude()); }

  template <std::size_t Index>
  outcome<choice> finish_from(std::size_t winner) {
    if constexpr (Index + 1 < sizeof...(Branches)) {
      if (winner != Index) {
        return finish_from<Index + 1>(winner);
      }
    }
    auto ended = branch_access::finish(*std::get<Index>(operations_));
    if (!ended) {
      return ended.take_error();
    }
    return choice{std::in_place_index<Index>,
                  std::forward<value_t<typename decltype(ended)::value_type>>(*ended)};
  }

  std::tuple<std::optional<Branches>...> operations_;
  std::array<selection::branch, sizeof...(Branches)> branches_;
  selection selection_;
};

}  // namespace detail

/// Waits until one of `branches` can take effect, and lets that one alone. Gives a `std::variant`
/// whose `index()` is the branch's, and which holds its result, with `std::monostate` for void.
/// Among branches that are ready at once, each is equally likely.
///
/// Throws what the chosen branch throws, and `usage_error` if all are switched off. Cancelling it
/// throws `cancelled`, and no branch takes effect. A plain thread may `sync_wait` for one that has
/// no sleep.
template <selectable... Branches>
  requires(sizeof...(Branches) > 0)
[[nodiscard]] auto select(Branches... branches) {
  static_assert((int{std::same_as<Branches, otherwise_t>} + ...) <= 1,
                "A select can have only one otherwise.");
  return detail::select_operation<detail::bare_branch_t<Branches>...>{std::move(branches)...};
}

/// A branch of a `select` that is left out unless `is_wanted`. It keeps its index.
template <selectable Branch>
[[nodiscard]] std::optional<Branch> only_if(bool is_wanted, Branch branch) {
  return is_wanted ? std::optional<Branch>{std::move(branch)} : std::nullopt;
}

task<> select(...) = delete;  // Pass sends, receives, locks or sleeps; for tasks, use race.

}  // namespace whorl
