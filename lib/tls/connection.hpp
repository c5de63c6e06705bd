#pragma once

// Joins an engine to a transport, for a reader and a writer at once.
//
//   engine_lock_  Held for each step of the engine, and never across a wait.
//   readers_      Orders those who read.
//   writers_      Orders those who write, and guards `sending_` and the transport's writing.
//   receivers_    Guards the transport's reading. A writer needs that too, when a message of the
//                 handshake has arrived in part, and cannot wait for a reader who may wait for it.
//
// Ciphertext leaves a queue only once the engine or the transport has taken it, so an operation can
// be cancelled at any wait without damage to the connection.

#include <whorl/base/clock.hpp>
#include <whorl/base/spin_lock.hpp>
#include <whorl/io/write_record.hpp>
#include <whorl/sync/mutex.hpp>

#include "tls/engine.hpp"
#include "tls/link.hpp"

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>

namespace whorl::detail {

class tls_connection {
 public:
  using pointer = std::shared_ptr<tls_connection>;

  tls_connection(std::unique_ptr<tls_transport> transport,
                 std::shared_ptr<const tls_settings> settings)
      : link{std::move(transport)}, engine_{std::move(settings)} {}

  /// Nobody else may be using the connection.
  fallible<> handshake();

  // These share ownership, so the connection outlasts them.
  static fallible<std::size_t> read(pointer self, std::span<std::byte> room);
  static fallible<> write(pointer self, std::span<const std::byte> bytes);
  static fallible<> shut_down(pointer self);
  static fallible<> close(pointer self, clock::duration limit);

  /// Gives `use(engine)`, under the lock.
  template <class Use>
  auto with_engine(Use use) {
    const std::lock_guard lock{engine_lock_};
    return std::invoke(use, engine_);
  }

  tls_link link;
  write_record record;

 private:
  struct step_result {
    tls_engine::status state;
    /// The value of `arrivals_` when the step was made.
    std::uint64_t arrivals;
    bool has_answered;
  };

  template <class Step>
  step_result make_step(Step step);

  /// Reads the transport once, unless somebody has done so since that step.
  fallible<> receive(std::string_view operation, step_result starved);

  /// Sends all the ciphertext that there is. The caller holds `writers_`.
  fallible<> send();

  /// Sends an alert, if that is quick and nobody is writing.
  task<> send_alert();

  /// What a writer does about a step that did not get done.
  fallible<> unblock_writer(std::string_view operation, step_result stuck);

  failure explain(std::string_view operation);
  static task<> discard_input(pointer self);

  mutex readers_;
  mutex writers_;
  mutex receivers_;
  byte_queue sending_;
  bool is_closing_ = false;
  bool is_shut_down_ = false;

  spin_lock engine_lock_;
  tls_engine engine_;
  std::uint64_t arrivals_ = 0;
};

}  // namespace whorl::detail
