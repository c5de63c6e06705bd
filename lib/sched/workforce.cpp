#include "sched/workforce.hpp"

#include <whorl/base/random.hpp>

#include "sched/threads.hpp"

#include <algorithm>
#include <utility>

namespace whorl::detail {

workforce::workforce(scheduler& home, std::vector<std::unique_ptr<driver>> drivers,
                     std::size_t max_spares)
    : home_{&home},
      regulars_{drivers.size()},
      workers_(regulars_ > 1 ? regulars_ + max_spares : regulars_),
      berths_(workers_.size()),
      made_{regulars_},
      active_{regulars_} {
  for (std::size_t i = 0; i < regulars_; ++i) {
    workers_[i] = std::make_unique<worker>(home, i, regulars_ > 1, std::move(drivers[i]));
  }
}

void workforce::start() {
  for (std::size_t i = 0; i < regulars_; ++i) {
    start_worker(i, "whorl-worker");
  }
}

void workforce::start_worker(std::size_t index, const char* name) {
  berths_[index].has_ended = false;
  berths_[index].thread = start_thread(name, [this, index] {
    workers_[index]->run();
    berths_[index].has_ended = true;
  });
}

void workforce::join() noexcept {
  for (const std::unique_ptr<worker>& stopped : all()) {
    stopped->io().interrupt();
  }
  for (berth& each : berths_) {
    if (each.thread.joinable()) {
      each.thread.join();
    }
  }
  spare_threads_ = 0;
}

worker& workforce::any_regular() const noexcept {
  return *workers_[random_below(regulars_)];
}

worker* workforce::start_spare(duty first) {
  const auto vacant =
      std::ranges::find_if(berths_, [](const berth& each) { return !each.thread.joinable(); });
  if (vacant == berths_.end()) {
    return nullptr;
  }
  const auto index = static_cast<std::size_t>(vacant - berths_.begin());
  if (workers_[index] == nullptr) {
    workers_[index] =
        std::make_unique<worker>(*home_, index, true, any_regular().io().make_sibling());
    made_.store(index + 1, std::memory_order_release);
  }
  workers_[index]->io().reopen();
  // Thieves must see the spare before it can have anything to steal.
  active_.store(std::max(active().size(), index + 1), std::memory_order_release);
  worker& spare = *workers_[index];
  spare.assign(first);
  ++spare_threads_;
  try {
    start_worker(index, "whorl-spare");
  } catch (...) {
    --spare_threads_;
    spare.assign(duty::retired);
    throw;
  }
  return &spare;
}

void workforce::reap() noexcept {
  std::size_t still_active = regulars_;
  for (std::size_t i = regulars_; i < active().size(); ++i) {
    berth& each = berths_[i];
    if (each.thread.joinable() && each.has_ended) {
      each.thread.join();
      workers_[i]->io().close();
      --spare_threads_;
    }
    if (each.thread.joinable()) {
      still_active = i + 1;
    }
  }
  if (still_active != active().size()) {
    active_.store(still_active, std::memory_order_release);
  }
}

}  // namespace whorl::detail
