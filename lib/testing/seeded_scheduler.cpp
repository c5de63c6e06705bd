#include "testing/seeded_scheduler.hpp"

#include "testing/chance.hpp"

#include <array>
#include <utility>

namespace whorl::detail {
namespace {

/// Some bugs need tasks to alternate, and others need one to get far ahead; so runs differ in this.
constexpr std::array restlessness_levels{0.02, 0.1, 0.3, 0.5, 0.8};

/// Keeps well within the nesting allowance, whose end would fall elsewhere in another build.
constexpr int deepest_nesting = 16;

/// Timers, I/O and the forking tasks all wait meanwhile, and each nested turn may fork again.
constexpr int most_nested_turns = 32;

/// Gives the thread back to the running task, once others have run on top of it.
class paused_task {
 public:
  paused_task() = default;
  paused_task(const paused_task&) = delete;
  paused_task& operator=(const paused_task&) = delete;
  ~paused_task() {
    context.current = current_;
    context.entered.store(entered_, std::memory_order_relaxed);
    context.resumed = resumed_;
    context.called = called_;
    // The others may have cancelled it, and lowered the flag since.
    context.raise_attention();
  }

 private:
  fiber* current_ = context.current;
  fiber* entered_ = context.entered.load(std::memory_order_relaxed);
  std::uintptr_t resumed_ = context.resumed;
  std::uintptr_t called_ = context.called;
};

}  // namespace

seeded_scheduler::seeded_scheduler(virtual_time& time, driver& io, interrupter& interruptions)
    : time_{&time},
      io_{&io},
      interruptions_{&interruptions},
      restlessness_{restlessness_levels[random_below(restlessness_levels.size())]} {}

void seeded_scheduler::add(fiber& ready) noexcept {
  ready_.push_back(&ready);
  time_->progress(ready_.size());
}

seeded_scheduler::halt seeded_scheduler::run() noexcept {
  while (!must_halt()) {
    io_->poll(0);
    if (time_->has_due_timer() && (ready_.empty() || chance(0.5))) {
      --steps_left_;
      time_->fire_one_timer();
    } else if (!ready_.empty()) {
      nested_turns_left_ = most_nested_turns;
      run_ready(random_below(ready_.size()));
    } else if (!time_->jump()) {
      return halt::stuck;
    }
  }
  return std::exchange(is_halting_, false) ? halt::on_request : halt::out_of_steps;
}

void seeded_scheduler::run_ready(std::size_t index) noexcept {
  fiber* next = std::exchange(ready_[index], ready_.back());
  ready_.pop_back();
  const int depth = depth_;
  count_step();
  do {
    interruptions_->fiber_moves(*next);
    context.budget = 0;
    next->run();
    depth_ = depth;
    interruptions_->fiber_stopped();
    next = std::exchange(context.successor, nullptr);
  } while (std::exchange(keeps_turn_, false) && next != nullptr);
  if (next != nullptr) {
    ready_.push_back(next);
  }
}

void seeded_scheduler::count_step() noexcept {
  steps_left_ -= static_cast<std::uint64_t>(steps_left_ != 0);
  time_->step();
}

bool seeded_scheduler::turn_is_over() noexcept {
  context.budget = 0;
  context.stack_limit.store(thread_context::attention, std::memory_order_relaxed);  // Our own.
  count_step();
  interruptions_->fiber_moves(*context.current);
  if (must_halt() || chance(restlessness_)) {
    return true;
  }
  keeps_turn_ = ++depth_ > deepest_nesting;
  return keeps_turn_;
}

void seeded_scheduler::forks_published() noexcept {
  while (job* const stolen = forks_.steal()) {
    add(static_cast<fiber&>(*stolen));
  }
  // A lane of a range must be able to get past its first await, so some depth is left for it.
  if (depth_ + 2 > deepest_nesting) {
    return;
  }
  const paused_task forking;
  ++depth_;
  // The forking task is one more candidate, and picking it ends the loop.
  while (nested_turns_left_ != 0 && !must_halt()) {
    const std::size_t index = random_below(ready_.size() + 1);
    if (index == ready_.size()) {
      break;
    }
    --nested_turns_left_;
    run_ready(index);
  }
  --depth_;
}

}  // namespace whorl::detail
