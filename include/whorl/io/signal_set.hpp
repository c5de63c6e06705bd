#pragma once

#include <whorl/core/fallible.hpp>
#include <whorl/io/descriptor.hpp>

#include <initializer_list>
#include <memory>

namespace whorl {
namespace detail {
class signal_subscription;
}

namespace io {

/// Catches signals for as long as it lives, and keeps them until a task asks. Every set that has a
/// signal gets it; when the last of them goes, the signal's earlier handling is back. It needs no
/// runtime to be made, and no signal to be blocked. Any thread may use it.
class signal_set {
 public:
  /// `signal_set stop{SIGINT, SIGTERM}`. Throws `std::system_error` for a signal that cannot be
  /// caught, or that reports a fault, such as SIGSEGV.
  signal_set(std::initializer_list<int> signals);
  signal_set(signal_set&& other) noexcept;
  signal_set& operator=(signal_set&& other) noexcept;
  ~signal_set();

  /// Waits for a signal, and gives its number. Each goes to one waiter, in order of arrival.
  /// Cancelling it loses none.
  fallible<int> wait();

 private:
  descriptor arrivals_;
  std::unique_ptr<detail::signal_subscription> subscription_;
};

}  // namespace io
}  // namespace whorl
