// What the library gets in place of the system: the modelled machine's clock, threads and sleep.

#include "stand_ins.hpp"

#include <whorl/base/contract.hpp>
#include <whorl/sched/fork_deque.hpp>

#include "machine.hpp"
#include "sched/threads.hpp"

#include <pthread.h>

#include <algorithm>
#include <utility>

using namespace std::chrono_literals;
namespace machine = scaling::machine;

namespace whorl {

clock::time_point clock::now() noexcept {
  machine::spend(20ns);
  return machine::now();
}

std::thread detail::start_thread(const char* /*name*/, std::function<void()> body) {
  return machine::add_core(std::move(body));
}

void detail::prefer_short_slices(bool /*is_preferred*/) noexcept {}

}  // namespace whorl

// The linker sends the library's calls of these functions here.
extern "C" {

int __wrap_pthread_mutex_lock(pthread_mutex_t* mutex) {
  const void* const caller = __builtin_return_address(0);
  machine::touch(mutex, machine::access::write, caller);
  while (::pthread_mutex_trylock(mutex) != 0) {
    machine::spend(2us);  // A real thread would sleep in the kernel.
    machine::touch(mutex, machine::access::write, caller);
  }
  return 0;
}

int __real_pthread_mutex_unlock(pthread_mutex_t* mutex);
int __wrap_pthread_mutex_unlock(pthread_mutex_t* mutex) {
  machine::touch(mutex, machine::access::write, __builtin_return_address(0));
  return __real_pthread_mutex_unlock(mutex);
}

int __wrap_sched_getcpu() {
  return machine::core_number();
}

int __wrap_sched_yield() {
  machine::spend(500ns);
  return 0;
}

// `fork_deque::steal`, with which a look at another worker begins.
whorl::detail::job* __real__ZN5whorl6detail10fork_deque5stealEv(whorl::detail::fork_deque* victim);
whorl::detail::job* __wrap__ZN5whorl6detail10fork_deque5stealEv(whorl::detail::fork_deque* victim) {
  machine::count_steal_attempt();
  return __real__ZN5whorl6detail10fork_deque5stealEv(victim);
}

}  // extern "C"

namespace scaling {
namespace {

using whorl::detail::driver;
using whorl::detail::request;

class modelled_driver final : public driver {
 public:
  void poll(std::size_t /*unserved*/) noexcept override {}
  void relieve() noexcept override {}
  void wait(whorl::clock::time_point deadline) noexcept override { bed_.sleep_until(deadline); }
  void interrupt() noexcept override { bed_.wake(); }

  void submit(request& /*fresh*/) noexcept override { refuse(); }
  void post(request& /*fresh*/) noexcept override { refuse(); }
  void cancel(request& /*unwanted*/) noexcept override { refuse(); }
  void hand_over(driver& /*heir*/) noexcept override { refuse(); }
  [[nodiscard]] std::unique_ptr<driver> make_sibling() const override { refuse(); }
  [[nodiscard]] std::size_t in_flight() const noexcept override { return 0; }
  [[nodiscard]] bool does_files() const noexcept override { return false; }

 private:
  [[noreturn]] static void refuse() noexcept {
    whorl::detail::abort_with("the modelled machine has no I/O and no spares");
  }

  machine::bed bed_;
};

}  // namespace

std::vector<std::unique_ptr<driver>> make_drivers(std::size_t count) {
  std::vector<std::unique_ptr<driver>> drivers(count);
  std::ranges::generate(drivers, [] { return std::make_unique<modelled_driver>(); });
  return drivers;
}

}  // namespace scaling
