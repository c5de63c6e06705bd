#include "http/engine_pool.hpp"

namespace whorl::detail {
namespace {

constexpr std::size_t seats_per_engine = 64;

/// Any further engine ends when it falls idle, and closes its connections.
constexpr std::size_t lasting_engines = 16;

}  // namespace

engine_pool::seat::seat(engine_pool& pool) : pool_{&pool} {
  const std::lock_guard lock{pool.mutex_};
  while (index_ < pool.slots_.size() && pool.slots_[index_].seats_taken == seats_per_engine) {
    ++index_;
  }
  slot& found = index_ < pool.slots_.size() ? pool.slots_[index_] : pool.slots_.emplace_back();
  if (!found.engine) {
    found.engine = std::make_unique<http_engine>(pool.connections_, seats_per_engine);
  }
  ++found.seats_taken;
  engine_ = found.engine.get();
}

engine_pool::seat::~seat() {
  std::unique_ptr<http_engine> idle;  // It ends after the lock has been released.
  const std::lock_guard lock{pool_->mutex_};
  slot& left = pool_->slots_[index_];
  if (--left.seats_taken == 0 && index_ >= lasting_engines) {
    idle = std::move(left.engine);
  }
}

}  // namespace whorl::detail
