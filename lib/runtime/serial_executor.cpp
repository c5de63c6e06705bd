#include <whorl/runtime/serial_executor.hpp>

#include <whorl/base/spin_lock.hpp>

#include <mutex>

namespace whorl {
namespace detail {

struct serial_line {
  spin_lock lock;
  intrusive_list<serial_ticket> tickets;
};

void serial_ticket::line_up(fiber& unlaunched) noexcept {
  hold_back(unlaunched);
  if (begin() && unlaunched.signal()) {
    unlaunched.parent().inherited().home->launch(unlaunched);
  }
}

bool serial_ticket::begin() noexcept {
  const std::lock_guard lock{line_->lock};
  is_in_line_ = true;
  is_waiting_ = !line_->tickets.empty();
  line_->tickets.push_back(*this);
  return !is_waiting_;
}

// The ticket keeps its place until it leaves. If it is first by then, it calls the next.
bool serial_ticket::withdraw() noexcept {
  const std::lock_guard lock{line_->lock};
  return std::exchange(is_waiting_, false);
}

void serial_ticket::leave() noexcept {
  const std::shared_ptr<serial_line> line = std::move(line_);
  if (!std::exchange(is_in_line_, false)) {
    return;
  }
  std::unique_lock lock{line->lock};
  line->tickets.erase(*this);
  serial_ticket* const first = line->tickets.front();
  if (first != nullptr && std::exchange(first->is_waiting_, false)) {
    lock.unlock();
    first->wake();
  }
}

}  // namespace detail

serial_executor::serial_executor(runtime& host)
    : host_{&host}, line_{std::make_shared<detail::serial_line>()} {}

}  // namespace whorl
