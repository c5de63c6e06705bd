#pragma once

// One simulated run: it puts the clock, the scheduler and the network together, and gives the
// verdict. All of it is on one thread, but for the door through which a fiber comes back if
// another thread wakes it. That fails the run, and is only there so that the run can unwind.

#include <whorl/core/environment.hpp>
#include <whorl/testing/simulate.hpp>

#include "testing/interrupter.hpp"
#include "testing/seeded_scheduler.hpp"
#include "testing/simulation_root.hpp"
#include "testing/virtual_driver.hpp"
#include "testing/virtual_network.hpp"
#include "testing/virtual_sockets.hpp"
#include "testing/virtual_time.hpp"

#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

namespace whorl::detail {

class simulation final : dispatcher {
 public:
  /// The thread's generator must have been seeded.
  simulation(const run_key& key, const testing::simulation_options& options);

  /// That of this thread, or null.
  static simulation* current() noexcept { return current_; }

  /// The same, but throws `usage_error`, naming `call`, instead of giving null.
  static simulation& needed_by(std::string_view call);

  /// Runs what `start` spawns, and after a fault unwinds it.
  void run(const std::function<void(spawn_group<group>&)>& start);

  /// False if tasks are left that nothing could end. They still refer to the simulation.
  [[nodiscard]] bool has_ended() const noexcept { return root_.has_ended(); }

  /// Throws `simulation_failure` if the run has failed, otherwise than by its main task.
  void throw_verdict() const;

  /// Fails the run because it did `what`.
  void refuse(std::string_view what) noexcept override;

  [[nodiscard]] std::uint64_t seed() const noexcept { return key_.seed; }
  interrupter& interruptions() noexcept { return interruptions_; }
  virtual_network& network() noexcept { return network_; }
  virtual_sockets& sockets() noexcept { return sockets_; }

 private:
  class installation;

  void make_ready(fiber& woken) noexcept override;
  void report(failure orphan) noexcept override;
  void list_queued(std::vector<job*>& jobs) override { scheduler_.list_ready(jobs); }

  void note_fault(seeded_scheduler::halt why);
  void unwind();
  bool admit_outsiders(clock::duration patience);

  static inline constinit thread_local simulation* current_ = nullptr;

  run_key key_;
  testing::simulation_options options_;
  virtual_time time_;
  interrupter interruptions_;
  virtual_network network_;
  virtual_sockets sockets_{network_};
  virtual_driver driver_{sockets_, network_};
  seeded_scheduler scheduler_{time_, driver_, interruptions_};
  simulation_root root_{*this, scheduler_};

  /// Why the simulator ended the run. Empty if it did not.
  std::string fault_;
  std::string task_dump_;
  std::exception_ptr first_unhandled_;

  std::mutex door_;
  std::condition_variable knock_;
  job_list woken_from_outside_;
};

/// How a message speaks of a run: "seed 7".
std::string name_of_run(const run_key& key);

std::string message_of_exception(const std::exception_ptr& thrown);

}  // namespace whorl::detail
