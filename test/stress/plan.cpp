#include "stress/plan.hpp"

#include <whorl/core/as_result.hpp>
#include <whorl/core/cancelled.hpp>
#include <whorl/core/yield.hpp>
#include <whorl/time/timeout.hpp>

#include <array>

namespace whorl::stress {
namespace {

// An activity that is listed twice is twice as likely.
constexpr std::array<activity, 22> with_parts{
    in_sequence,      in_sequence,     join_fixed,    join_fixed, join_range,     hold_race,
    hold_first_ok,    open_scope,      open_scope,    time_out,   raise_shield,   change_priority,
    catch_errors,     catch_errors,    submit_inside, hold_lock,  join_frameless, join_partly_ready,
    limit_generously, visit_neighbour, work_through,  take_turns};
constexpr std::array<activity, 17> without_parts{
    pass_time,     pass_time,    pass_time, throw_error,        compute,   compute,
    call_blocking, signal_event, overask,   hold_lock,          contend,   run_pipeline,
    run_pipeline,  use_post,     converse,  close_under_reader, pass_reply};

}  // namespace

plan::plan(plan&& unstarted) noexcept
    : dice{unstarted},
      world_{unstarted.world_},
      seed_{unstarted.seed_},
      fuel_{unstarted.fuel_},
      first_lock_{unstarted.first_lock_},
      is_doomed_{unstarted.is_doomed_},
      whole_{std::exchange(unstarted.whole_, nullptr)} {}

plan::~plan() {
  require(live_parts_.value() == 0, "no task outlives its scope");
  if (whole_ != nullptr) {
    whole_->live_parts_.add(-1);
  }
}

plan plan::part(std::size_t index, std::size_t count) noexcept {
  plan made{*world_, seed_of(index), fuel_ == 0 ? 0 : (fuel_ - 1) / count};
  made.first_lock_ = first_lock_;
  made.is_doomed_ = is_doomed_;
  made.whole_ = this;
  live_parts_.add();
  return made;
}

plan plan::offshoot(std::size_t fuel) noexcept {
  plan made{*world_, seed_of(0), fuel};
  made.first_lock_ = first_lock_;
  return made;
}

plan plan::doomed(bool is_doomed) && noexcept {
  is_doomed_ = is_doomed;
  return std::move(*this);
}

plan plan::under_lock(std::size_t index) && noexcept {
  first_lock_ = index + 1;
  return std::move(*this).doomed(false);
}

void plan::check_receipt(receipt given, std::size_t index) const noexcept {
  require(given == seed_of(index), "a result reaches the one who awaits it");
}

task<receipt> follow(plan self) {
  tasks_run.add();
  const activity chosen = self.is_doomed() && self.one_in(6) ? await_doom
                          : self.fuel() > 1                  ? self.one_of(with_parts)
                                                             : self.one_of(without_parts);
  try {
    co_await chosen(self);
    co_return self.seed();
  } catch (const cancelled&) {  // NOLINT(bugprone-empty-catch): a handler cannot await.
  }
  const outcome<> again = co_await attempt(checkpoint());
  require(again.is_cancellation(), "cancellation has a cause, and is sticky");
  throw cancelled{};
}

task<> follow_part(plan& self, std::size_t index, std::size_t count) {
  const receipt given = co_await follow(self.part(index, count));
  self.check_receipt(given, index);
}

task<bool> within_a_moment(dice& chance, task<> work) {
  operations_run.add();
  const clock::duration limit = chance.moment();
  const clock::time_point began = clock::now();
  const result<> ended = co_await as_result(with_timeout(limit, std::move(work)));
  if (!ended) {
    require(ended.error() == std::errc::timed_out, ended.error().message().c_str());
    require(clock::now() - began >= limit, "no timeout is early");
  }
  co_return ended.has_value();
}

}  // namespace whorl::stress
