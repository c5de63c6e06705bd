#pragma once

// g++ 12 destroys a closure or aggregate temporary inside a co_await expression twice. A callee
// cannot tell such a temporary from std::move(x), so on that compiler every awaited function
// refuses both, and moved(x) says "this one has a name".

#include <string_view>
#include <type_traits>
#include <utility>

namespace whorl {
namespace detail {

template <class T>
class moved_ref {
 public:
  explicit moved_ref(T& named) noexcept : named_{&named} {}
  operator T&&() const noexcept { return std::move(*named_); }  // NOLINT(*-explicit-*)

 private:
  T* named_;
};

template <class T>
struct unwrap_moved {
  using type = T;
};
template <class T>
struct unwrap_moved<moved_ref<T>> {
  using type = T;
};

/// The type in which a callee keeps an argument that it received as `Arg&&`.
template <class Arg>
using owned_t = typename unwrap_moved<std::decay_t<Arg>>::type;

/// Forwards an argument, unwrapping `moved`.
template <class Arg>
decltype(auto) pass(std::remove_reference_t<Arg>& argument) noexcept {
  if constexpr (std::is_same_v<owned_t<Arg>, std::decay_t<Arg>>) {
    return static_cast<Arg&&>(argument);
  } else {
    return argument.operator owned_t<Arg>&&();
  }
}

/// An argument of which the callee can make its own copy.
template <class Arg>
concept ownable = std::is_constructible_v<owned_t<Arg>, decltype(pass<Arg>(std::declval<Arg&>()))>;

#if defined(__GNUC__) && !defined(__clang__) && __GNUC__ < 13
inline constexpr bool built_by_gcc_12 = true;
#else
inline constexpr bool built_by_gcc_12 = false;
#endif

/// g++ spells a closure type "scope::<lambda(parameters)>", and nothing else ends in that way.
template <class T>
consteval bool is_closure() {
  const std::string_view signature = __PRETTY_FUNCTION__;
  std::size_t at = signature.size() - 1;
  if (signature[--at] != '>') {
    return false;
  }
  for (int depth = 1; depth != 0 && at != 0;) {
    --at;
    depth += static_cast<int>(signature[at] == '>') - static_cast<int>(signature[at] == '<');
  }
  return signature.substr(at).starts_with("<lambda");
}

template <class Arg>
concept destroyed_twice =
    built_by_gcc_12 && std::is_class_v<Arg> && !std::is_trivially_destructible_v<Arg> &&
    (std::is_aggregate_v<Arg> || is_closure<Arg>());

/// Every awaited function calls this with the deduced types of its forwarding references.
template <class... Args>
constexpr void refuse_fragile_temporaries() noexcept {
  static_assert(!(destroyed_twice<Args> || ...),
                "g++ 12 destroys a lambda or aggregate temporary inside co_await twice. Give the "
                "argument a name, and pass it as it is or as whorl::moved(name).");
}

}  // namespace detail

/// `std::move(named)` for an argument of an awaited function, in a form that is safe on g++ 12.
template <class T>
  requires(!std::is_const_v<T>)
[[nodiscard]] detail::moved_ref<T> moved(T& named) noexcept {
  return detail::moved_ref<T>{named};
}

}  // namespace whorl
