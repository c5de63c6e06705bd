#pragma once

// A connection's transport, which the stream may give up while other tasks wait on it. Each use
// begins under the mutex, and only if it has not been given up, so the owner of a borrowed
// transport may destroy that next. The waits that are under way are cancelled.

#include <whorl/core/fallible.hpp>
#include <whorl/io/byte_queue.hpp>
#include <whorl/tls/transport.hpp>

#include <cstddef>
#include <memory>
#include <mutex>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>

namespace whorl::detail {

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
  /// Awaits the task that `begin()` gives.
  template <class T, class Begin>
  fallible<T> use(std::string_view operation, Begin begin);

  std::unique_ptr<tls_transport> transport_;
  std::string name_;
  std::mutex mutex_;
  std::stop_source given_up_;
};

}  // namespace whorl::detail
