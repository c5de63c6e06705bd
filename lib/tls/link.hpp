#pragma once

// A connection's transport, which the stream may give up while other tasks wait on it. Each use
// begins under the lock, and only if it has not been given up, so the owner of a borrowed
// transport may destroy that next. The waits that are under way are cancelled.

#include <whorl/base/spin_lock.hpp>
#include <whorl/core/fallible.hpp>
#include <whorl/core/group.hpp>
#include <whorl/io/byte_queue.hpp>
#include <whorl/tls/transport.hpp>

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace whorl::detail {

/// One task may read at a time, and one write or shut down.
class tls_link {
 public:
  explicit tls_link(std::unique_ptr<tls_transport> transport)
      : transport_{std::move(transport)}, name_{transport_->name()} {}

  fallible<std::size_t> read(std::span<std::byte> room);

  /// Consumes what goes out, also if it fails.
  fallible<> write(byte_queue& bytes);

  fallible<> shut_down();

  /// Any thread. Makes present and future operations fail with `bad_file_descriptor`.
  void give_up() noexcept;

  [[nodiscard]] const std::string& name() const noexcept { return name_; }
  [[nodiscard]] tls_transport& transport() const noexcept { return *transport_; }

 private:
  /// Awaits the task that `begin()` gives. Meanwhile, `under_way` is the way to cancel it.
  template <class T, class Begin>
  fallible<T> use(std::string_view operation, group*& under_way, Begin begin);

  [[nodiscard]] failure refusal(std::string_view operation) const;

  std::unique_ptr<tls_transport> transport_;
  std::string name_;

  spin_lock lock_;
  bool is_given_up_ = false;
  group* reading_ = nullptr;
  group* writing_ = nullptr;
};

}  // namespace whorl::detail
