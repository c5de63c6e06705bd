#include <whorl/core/foreign_awaiter.hpp>

#include "support/interruption.hpp"
#include "support/side_threads.hpp"

#include <unistd.h>

#include <coroutine>

namespace whorl::test {
namespace {

using continuation = std::coroutine_handle<>;

/// An immovable awaiter that counts how often it has been awaited, and suspends as it is told.
template <class Verdict>
struct scripted {
  explicit scripted(std::function<Verdict(continuation)> on_suspend)
      : suspend{std::move(on_suspend)} {}
  scripted(const scripted&) = delete;
  scripted& operator=(const scripted&) = delete;

  bool await_ready() const { return !suspend; }
  Verdict await_suspend(continuation awaiting) const { return suspend(awaiting); }
  int await_resume() { return ++resumptions; }

  std::function<Verdict(continuation)> suspend;
  int resumptions = 0;
};

struct by_member_operator {
  scripted<void> operator co_await() const { return scripted<void>{&continuation::resume}; }
};

struct by_free_operator {};
scripted<void> operator co_await(by_free_operator /*operand*/) {
  return scripted<void>{&continuation::resume};
}

struct throws_on_resume : std::suspend_never {
  void await_resume() const { throw std::runtime_error{"resume"}; }
};

auto resume_on(side_threads& threads) {
  return [&threads](continuation awaiting) { threads.post([awaiting] { awaiting.resume(); }); };
}

TEST_CASE("every form of foreign awaiter can be awaited, and the task stays on its worker") {
  side_threads threads;
  const auto elsewhere = resume_on(threads);
  scripted<void> ready{nullptr};
  scripted<void> inline_void{&continuation::resume};
  scripted<void> foreign_void{elsewhere};
  scripted<bool> declines{[](continuation) { return false; }};
  scripted<bool> foreign_bool{[&](continuation self) { return elsewhere(self), true; }};
  scripted<continuation> transfers_back{[](continuation self) { return self; }};
  scripted<continuation> foreign_handle{
      [&](continuation self) -> continuation { return elsewhere(self), std::noop_coroutine(); }};
  int strays = 0;
  const auto twice = [&](auto& awaiter) -> task<> {
    const pid_t worker = ::gettid();
    co_await awaiter;
    co_await awaiter;
    strays += static_cast<int>(::gettid() != worker);
  };
  const auto check = [&](auto&... awaiters) {
    run({.workers = 1}, when_all(twice(awaiters)...));
    CHECK(((awaiters.resumptions == 2) && ...));
  };
  check(ready, inline_void, foreign_void, declines, foreign_bool, transfers_back, foreign_handle);
  CHECK(strays == 0);
}

TEST_CASE("immovable temporaries and both kinds of operator co_await can be awaited") {
  CHECK(run([]() -> task<int> {
          const int temporary = co_await scripted<void>{&continuation::resume};
          const int member = co_await by_member_operator{};
          const int free = co_await by_free_operator{};
          co_return temporary + member + free;
        }) == 3);
}

TEST_CASE("a foreign awaiter's exception reaches the task, which can go on") {
  scripted<void> refuses{
      [](continuation) { throw std::system_error{EPERM, std::system_category()}; }};
  CHECK(run([&]() -> task<bool> {
    const result<int> refused = co_await as_result(refuses);
    co_await sleep_for(100us);
    co_return refused.error() == std::errc::operation_not_permitted;
  }));
  CHECK_THROWS_WITH(run(when_all(throws_on_resume{}, forever())), "resume");
}

TEST_CASE("a loop of ready foreign awaits lets other tasks run") {
  std::atomic<bool> is_done{false};
  const auto spin = [&]() -> task<int> {
    int turns = 0;
    for (; !is_done; ++turns) {
      co_await std::suspend_never{};
    }
    co_return turns;
  };
  const auto stop = [&]() -> task<> {
    co_await sleep_for(20ms);
    is_done = true;
  };
  CHECK(std::get<1>(run({.workers = 1}, when_all(stop(), spin()))) > 0);
}

TEST_CASE("a foreign wait cannot be cancelled, so its result outlives timeouts and joins") {
  side_threads threads;
  std::atomic<int> lost{0};
  run(each_worker_count(), seeded_rounds(15, [&](std::minstd_rand& random) -> task<> {
        scripted<void> slow{
            [&, pause = std::chrono::microseconds{random() % 200}](continuation self) {
              threads.post([=] {
                std::this_thread::sleep_for(pause);
                self.resume();
              });
            }};
        scripted<void> prompt{resume_on(threads)};
        const std::chrono::microseconds limit{random() % 200};
        const int alone = co_await with_timeout(limit, slow);
        const auto both = co_await as_result(with_timeout(limit, when_all(slow, prompt)));
        // A join that is cancelled before it begins starts neither.
        const bool is_right = both ? *both == std::tuple{2, 1} : prompt.resumptions == 0;
        lost += static_cast<int>(alone != 1 || !is_right);
      }));
  CHECK(lost == 0);
}

}  // namespace
}  // namespace whorl::test
