#include <whorl/runtime/serial_executor.hpp>

#include <mutex>

namespace whorl {
namespace detail {

struct serial_line {
  /// With the mutex held, which keeps the first ticket alive.
  void call_first() const noexcept {
    if (serial_ticket* const first = tickets.front()) {
      first->turn.set();
    }
  }

  std::mutex mutex;
  intrusive_list<serial_ticket> tickets;
};

void serial_ticket::line_up() noexcept {
  const std::lock_guard lock{line_->mutex};
  if (!std::exchange(is_in_line_, true)) {
    line_->tickets.push_back(*this);
    line_->call_first();
  }
}

serial_ticket::~serial_ticket() {
  const std::lock_guard lock{line_->mutex};
  if (is_in_line_) {
    line_->tickets.erase(*this);
    line_->call_first();
  }
}

}  // namespace detail

serial_executor::serial_executor(runtime& host)
    : host_{&host}, line_{std::make_shared<detail::serial_line>()} {}

}  // namespace whorl
