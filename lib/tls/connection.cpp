#include "tls/connection.hpp"

#include <whorl/time/timeout.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <vector>

namespace whorl::detail {
namespace {

using status = tls_engine::status;

/// How much goes to or comes from the transport in one call, at most: four records.
constexpr std::size_t tls_batch = std::size_t{64} * 1024;

constexpr std::chrono::seconds patience_for_alert{1};

}  // namespace

template <class Step>
tls_connection::step_result tls_connection::make_step(Step step) {
  const std::lock_guard lock{engine_lock_};
  const std::size_t owed = engine_.outgoing.size();
  const status state = std::invoke(step, engine_);
  return {state, arrivals_, engine_.outgoing.size() != owed};
}

failure tls_connection::explain(std::string_view operation) {
  auto [code, reason] = with_engine(&tls_engine::failure_cause);
  return {code, fmt::format("{} {} ({})", operation, link.name(), reason)};
}

fallible<> tls_connection::receive(std::string_view operation, step_result starved) {
  auto turn = co_await attempt(receivers_.lock());
  if (!turn) {
    co_return turn.take_error();
  }
  if (arrivals_ != starved.arrivals) {
    co_return {};
  }
  // The engine only takes from the front of the queue, so the room stays put without the lock.
  const auto room = with_engine([](tls_engine& own) { return own.incoming.read_space(tls_batch); });
  auto count = co_await attempt(link.read(room));
  if (!count) {
    co_return count.take_error();
  }
  if (*count == 0) {
    co_return failure{tls::errc::truncated, fmt::format("{} {}", operation, link.name())};
  }
  const std::lock_guard lock{engine_lock_};
  engine_.incoming.commit(*count);
  ++arrivals_;
  co_return {};
}

fallible<> tls_connection::send() {
  for (;;) {
    if (sending_.empty()) {
      // The last swap also gives the engine back the buffer that has grown.
      with_engine([this](tls_engine& own) { own.outgoing.swap(sending_); });
    }
    if (sending_.empty()) {
      co_return {};
    }
    if (auto sent = co_await attempt(link.write(sending_)); !sent) {
      co_return sent.take_error();
    }
  }
}

task<> tls_connection::send_alert() {
  if (const auto turn = writers_.try_lock()) {
    static_cast<void>(co_await attempt(with_timeout(patience_for_alert, send())));
  }
}

fallible<> tls_connection::handshake() {
  constexpr std::string_view operation = "TLS handshake with";
  for (;;) {
    const step_result step = make_step(&tls_engine::handshake);
    if (step.state != status::done && step.state != status::needs_input) {
      co_await send_alert();
      co_return explain(operation);
    }
    // A client that writes before it reads would leave tickets, and so us, waiting.
    if (step.state == status::done && engine_.owes_only_tickets()) {
      co_return {};
    }
    if (auto sent = co_await attempt(send()); !sent || step.state == status::done) {
      co_return std::move(sent);
    }
    if (auto received = co_await attempt(receive(operation, step)); !received) {
      co_return received.take_error();
    }
  }
}

fallible<std::size_t> tls_connection::read(pointer self, std::span<std::byte> room) {
  auto turn = co_await attempt(self->readers_.lock());
  if (!turn) {
    co_return turn.take_error();
  }
  std::size_t count = 0;
  while (!room.empty()) {
    const step_result step =
        self->make_step([&](tls_engine& own) { return own.read(room, count); });
    if (step.has_answered) {
      co_await self->send_alert();
    }
    if (step.state == status::failed) {
      co_return self->explain("read");
    }
    if (step.state != status::needs_input) {
      break;
    }
    if (auto received = co_await attempt(self->receive("read", step)); !received) {
      co_return received.take_error();
    }
  }
  co_return count;
}

fallible<> tls_connection::unblock_writer(std::string_view operation, step_result stuck) {
  if (stuck.state != status::needs_input) {
    co_return explain(operation);
  }
  co_return co_await attempt(receive(operation, stuck));
}

fallible<> tls_connection::write(pointer self, std::span<const std::byte> bytes) {
  auto turn = co_await attempt(self->writers_.lock());
  if (!turn) {
    co_return turn.take_error();
  }
  if (self->record.refuses_writes()) {
    co_return write_record::refusal(self->link.name());
  }
  if (self->is_closing_) {
    co_return failure{std::errc::broken_pipe, "write " + self->link.name()};
  }
  // What an interrupted write has left goes first, so that no more than one batch ever waits.
  outcome<> going;
  if (!self->sending_.empty()) {
    going = co_await attempt(self->send());
  }
  std::size_t sealed = 0;
  while (going && sealed < bytes.size()) {
    const auto piece = bytes.subspan(sealed, std::min(tls_batch, bytes.size() - sealed));
    const step_result step = self->make_step([piece](tls_engine& own) { return own.write(piece); });
    if (step.state == status::done) {
      sealed += piece.size();
      going = co_await attempt(self->send());
    } else {
      going = co_await attempt(self->unblock_writer("write", step));
    }
  }
  if (!going) {
    co_return self->record.interrupt(sealed, going.take_error());
  }
  co_return {};
}

fallible<> tls_connection::shut_down(pointer self) {
  auto turn = co_await attempt(self->writers_.lock());
  if (!turn) {
    co_return turn.take_error();
  }
  outcome<> going;
  while (going && !self->is_closing_) {
    const step_result step = self->make_step(&tls_engine::close);
    self->is_closing_ = step.state == status::done;
    if (!self->is_closing_) {
      going = co_await attempt(self->unblock_writer("shut down", step));
    }
  }
  if (going && !self->is_shut_down_) {
    going = co_await attempt(self->send());
  }
  if (going && !self->is_shut_down_) {
    going = co_await attempt(self->link.shut_down());
    self->is_shut_down_ = going.has_value();
  }
  co_return std::move(going);
}

task<> tls_connection::discard_input(pointer self) {
  std::vector<std::byte> room(SSL3_RT_MAX_PLAIN_LENGTH);
  for (;;) {
    if (auto count = co_await attempt(read(self, room)); !count || *count == 0) {
      co_return;
    }
  }
}

fallible<> tls_connection::close(pointer self, clock::duration limit) {
  const clock::time_point deadline = later_by(clock::now(), clamp_duration(limit));
  auto shut = co_await attempt(with_deadline(deadline, shut_down(self)));
  if (shut) {
    // Closing a socket with input unread resets it, and the peer may lose our last bytes.
    static_cast<void>(co_await attempt(with_deadline(deadline, discard_input(self))));
    co_return {};
  }
  const std::error_code code = shut.error().code();
  if (code == std::errc::timed_out) {
    co_return failure{code, "close " + self->link.name()};
  }
  // A peer that has said goodbye need not stay for the answer.
  if (code && self->with_engine(&tls_engine::is_closed_by_peer)) {
    co_return {};
  }
  co_return shut.take_error();
}

}  // namespace whorl::detail
