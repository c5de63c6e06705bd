#include <whorl/core/as_result.hpp>
#include <whorl/runtime/serial_executor.hpp>
#include <whorl/scope/when_all.hpp>

#include "stress/plan.hpp"

#include <memory>
#include <optional>
#include <vector>

namespace whorl::stress {
namespace {

/// One visit to one of the world's locks, for some of its shares.
class visit {
 public:
  visit(world& shared, std::size_t index, dice& chance)
      : world_{&shared},
        index_{index},
        shares_{index == 0   ? 1 + static_cast<std::int64_t>(chance.below(world::permits))
                : index == 1 ? chance.one_of(std::array{std::int64_t{1}, all_shares()})
                             : all_shares()} {}
  visit(const visit&) = delete;
  visit& operator=(const visit&) = delete;
  ~visit() {
    if (is_inside_) {
      data().shares.add(-shares_);
    }
  }

  task<> wait() {
    if (index_ == 0) {
      permits_ = co_await world_->pool.acquire(shares_);
    } else if (index_ == 1 && is_exclusive()) {
      permits_ = co_await world_->table.lock();
    } else if (index_ == 1) {
      permits_ = co_await world_->table.lock_shared();
    } else {
      lock_ = co_await world_->mutexes[index_ - 2].lock();
    }
    enter();
  }

  void try_once() {
    if (index_ == 0) {
      permits_ = world_->pool.try_acquire(shares_);
    } else if (index_ == 1) {
      permits_ = is_exclusive() ? world_->table.try_lock() : world_->table.try_lock_shared();
    } else {
      lock_ = world_->mutexes[index_ - 2].try_lock();
    }
    if (permits_ || lock_) {
      enter();
    }
  }

  /// Takes the spin lock inside in a tight loop, as do workers that take turns at being its tenant.
  void hammer() const {
    for (int i = 0; i < 200; ++i) {
      if (index_ == 0) {
        static_cast<void>(world_->pool.available());
      } else if (index_ == 1) {
        static_cast<void>(world_->table.try_lock_shared());
      } else {
        static_cast<void>(world_->mutexes[index_ - 2].try_lock());
      }
    }
  }

  /// Gets the lock in one of the ways there are.
  task<> get_in(dice& chance) {
    operations_run.add();
    if (chance.one_in(4)) {
      try_once();
    }
    if (!is_inside_ && chance.one_in(3)) {
      const bool was_in_time = co_await within_a_moment(chance, wait());
      require(was_in_time == is_inside_, "a timeout returns a lock that was got");
    }
    if (!is_inside_) {
      co_await wait();
    }
  }

 private:
  [[nodiscard]] std::int64_t all_shares() const { return index_ == 0 ? world::permits : 1 << 20; }
  [[nodiscard]] bool is_exclusive() const { return shares_ == all_shares(); }
  [[nodiscard]] guarded& data() const { return world_->behind_lock[index_]; }

  void enter() {
    is_inside_ = true;
    require(data().shares.add(shares_) + shares_ <= all_shares(), "a lock excludes");
    require(data().writes == data().expected_writes.value(), "a holder sees the last one's write");
    if (is_exclusive()) {
      ++data().writes;
      data().expected_writes.add();
    }
  }

  world* world_;
  std::size_t index_;
  std::int64_t shares_;
  bool is_inside_ = false;
  std::optional<semaphore::guard> permits_;
  std::optional<mutex::guard> lock_;
};

/// One of the locks that the plan may take, if there are any.
std::optional<std::size_t> choose_lock(plan& self) {
  const std::size_t left = self.shared().behind_lock.size() - self.first_lock();
  return left == 0 ? std::nullopt : std::optional{self.first_lock() + self.below(left)};
}

task<> visit_often(plan self, std::size_t index, bool hammers) {
  tasks_run.add();
  for (std::size_t rounds = self.below(24); rounds != 0; --rounds) {
    visit inside{self.shared(), index, self};
    if (hammers) {
      inside.hammer();
    }
    co_await inside.get_in(self);
    if (self.one_in(3)) {
      co_await dawdle(self);
    }
  }
}

task<> borrow(semaphore& lender, std::size_t count) {
  const semaphore::guard lent = co_await lender.acquire(count);
}

/// `latest` is not atomic, so that jobs which overlap are a data race too.
task<> take_turn(std::shared_ptr<std::size_t> latest, std::size_t number, dice chance) {
  tasks_run.add();
  require(std::exchange(*latest, number) < number, "serial jobs run in order");
  co_await dawdle(chance);
  require(*latest == number, "a serial job keeps its turn");
}

}  // namespace

task<> hold_lock(plan& self) {
  if (const std::optional<std::size_t> index = choose_lock(self)) {
    visit inside{self.shared(), *index, self};
    co_await inside.get_in(self);
    const receipt given = co_await follow(self.part().under_lock(*index));
    self.check_receipt(given);
  }
}

task<> contend(plan& self) {
  if (const std::optional<std::size_t> index = choose_lock(self)) {
    perhaps_bias(self, [&] { visit{self.shared(), *index, self}.try_once(); });
    const bool hammers = self.one_in(8);
    const auto make = [&](std::size_t rival) {
      return visit_often(self.part(rival), *index, hammers);
    };
    co_await when_all(2 + self.below(4), make);
  }
}

// A request that can never be met must let the one behind it through when it gives up.
task<> overask(plan& self) {
  semaphore lender{2};
  const semaphore::guard kept = co_await lender.acquire();
  co_await when_all(within_a_moment(self, borrow(lender, 2)), borrow(lender, 1));
}

task<> take_turns(plan& self) {
  const serial_executor line{*self.shared().host};
  const auto latest = std::make_shared<std::size_t>(0);
  std::vector<handle<void>> jobs;
  for (std::size_t left = 1 + self.below(8); left != 0; --left) {
    jobs.push_back(line.submit(take_turn, latest, jobs.size() + 1, dice{self.roll()}));
    if (self.one_in(3)) {
      co_await dawdle(self);
      jobs[self.below(jobs.size())].cancel();
    }
  }
  for (handle<void>& job : jobs) {
    const result<> ended = co_await as_result(job);
    require(ended || ended.error() == std::errc::operation_canceled, "a job runs or is dropped");
  }
}

}  // namespace whorl::stress
