#include "faults/sweep.hpp"
#include "support/threads.hpp"

#include <numeric>

namespace whorl::test {
namespace {

task<int> give_later(int value) {
  co_await yield();
  co_return value;
}

task<int> give_never() {
  co_await forever();
  co_return -1;
}

task<int> fib(int n) {
  if (n < 2) {
    co_return n;
  }
  const auto both = co_await when_all(fib(n - 1), fib(n - 2));
  co_return std::get<0>(both) + std::get<1>(both);
}

task<> spawn_and_join() {
  const auto body = [](scope& children) -> task<int> {
    auto& kept = children.make<std::string>(100, 'x');
    handle<int> dropped = children.spawn(give_never);
    handle<std::size_t> measured = children.spawn([&kept] { return kept.size(); });
    const std::size_t size = co_await measured;
    dropped.cancel();
    const int forked = co_await fib(3);
    co_return static_cast<int>(size) + forked;
  };
  const int sum = co_await with_scope(body);
  verify(sum == 102, "a scope gives its body's value");
  const std::vector<int> all =
      co_await when_all(3, [](std::size_t index) { return give_later(static_cast<int>(index)); });
  verify(std::ranges::equal(all, std::array{0, 1, 2}), "when_all keeps the order");
}

task<> race_and_time_out() {
  auto won = co_await race(give_never(), give_later(7));
  verify(won.value() == 7, "a race gives its winner");
  auto good = co_await first_ok(with_timeout(1us, give_never()), give_later(8));
  verify(good.value() == 8, "first_ok passes over a failure");
  const result<int> late = co_await as_result(with_timeout(100us, give_never()));
  verify(late.error() == std::errc::timed_out, "a timeout is one");
  interval ticks{50us};
  co_await ticks.tick();
}

task<> share_work() {
  std::array<int, 3> items{1, 2, 3};
  std::atomic<int> sum{0};
  co_await for_each(items, 2, [&sum](int item) -> task<> { sum += co_await give_later(item); });
  verify(sum == 6, "for_each visits each item once");
  std::vector<int> numbers(5'000);
  std::iota(numbers.rbegin(), numbers.rend(), 0);
  co_await parallel_sort(numbers);
  verify(std::ranges::is_sorted(numbers), "parallel_sort sorts");
  const long total = co_await parallel_reduce(numbers, 0L);
  verify(total == 4'999 * 2'500, "parallel_reduce adds up");
}

task<> send_three(channel<int> out) {
  for (const int value : {1, 2, 3}) {
    co_await out.send(value);
  }
  out.close();
}

task<int> add_up(channel<int> in) {
  for (int sum = 0;;) {
    const auto chosen = co_await select(in.receive(), forever());
    if (!std::get<0>(chosen)) {
      co_return sum;
    }
    sum += *std::get<0>(chosen);
  }
}

task<> pass_messages() {
  const channel<int> line{1};
  const auto both = co_await when_all(send_three(line), add_up(line));
  verify(std::get<1>(both) == 6, "a channel loses no value");
  const result<> refused = co_await as_result(line.send(4));
  verify(refused.error() == std::errc::broken_pipe, "a closed channel refuses a value");

  const channel<int> stock{unbounded};
  co_await send_three(stock);
  try {
    const std::vector<int> batch = co_await stock.receive_batch(3);
    verify(std::ranges::equal(batch, std::array{1, 2, 3}), "a batch has all that is there");
  } catch (const std::bad_alloc&) {
    verify(stock.size() == 3, "a batch that fails takes nothing");
    throw;
  }

  const broadcast<int> news{2};
  auto listener = news.subscribe();
  co_await news.send(5);
  const std::optional<int> heard = co_await listener.receive();
  verify(heard == 5, "a broadcast reaches its reader");
  once<int> shared;
  const int computed = co_await shared.get([] { return give_later(9); });
  verify(computed == 9, "once gives what was computed");
}

// These three make a promise about their way out, which must therefore need no memory.

task<> set_flag(bool& flag) {
  flag = true;
  co_return;
}

task<> clean_up() {
  bool has_begun = false;
  bool is_clean = false;
  task<> body = set_flag(has_begun);
  task<> cleanup = set_flag(is_clean);
  task<> both = with_cleanup(std::move(body), std::move(cleanup));
  outcome<> ended = co_await attempt(std::move(both));
  verify(has_begun == is_clean, "a body that has begun is cleaned up");
  ended.take();
}

task<> wait_and_relock(mutex& lock, condition_variable& changed, event& is_waiting) {
  mutex::guard held = co_await lock.lock();
  task<> waiting = changed.wait(held);
  is_waiting.set();
  outcome<> woken = co_await attempt(std::move(waiting));
  verify(held.owns_lock(), "a condition wait ends with its mutex held");
  woken.take();
}

task<> notify_and_linger(mutex& lock, condition_variable& changed, event& is_waiting) {
  co_await is_waiting.wait();
  const mutex::guard held = co_await lock.lock();
  changed.notify_one();
  co_await sleep_for(100us);
}

task<> outwait_callback(std::optional<callback<>>& pending, event& has_started, bool& is_done) {
  outcome<> ended = co_await attempt(from_callback([&](callback<> done) {
    pending = std::move(done);
    has_started.set();
  }));
  verify(!has_started.is_set() || is_done, "from_callback outlasts what it has started");
  ended.take();
}

task<> keep_promises() {
  co_await clean_up();
  mutex lock;
  condition_variable changed;
  event is_waiting;
  co_await when_all(wait_and_relock(lock, changed, is_waiting),
                    notify_and_linger(lock, changed, is_waiting));
}

void cancel_a_callback(runtime& rt) {
  std::optional<callback<>> pending;
  event has_started;
  bool is_done = false;
  handle<> waiting =
      rt.submit(outwait_callback, std::ref(pending), std::ref(has_started), std::ref(is_done));
  block_until([&] { return has_started.is_set() || waiting.is_ready(); });
  if (has_started.is_set()) {
    waiting.cancel();
    std::this_thread::sleep_for(1ms);
    is_done = true;
    (*pending)();
  }
  waiting.get();
}

task<int> fork_deeply(int depth) {
  if (depth == 0) {
    co_return 0;
  }
  const auto both = co_await when_all(fork_deeply(depth - 1), fib(1));
  co_return std::get<0>(both) + std::get<1>(both);
}

task<> outgrow_queues() {
  static constexpr int crowd = 1'100;
  std::atomic<int> count{0};
  co_await with_scope([&count](scope& children) -> task<> {
    for (int i = 0; i < crowd; ++i) {
      children.spawn([&count] { ++count; });
    }
    co_return;
  });
  const int depth = co_await fork_deeply(crowd);
  verify(count == crowd && depth == crowd, "each task runs once");
}

task<> block_twice() {
  const auto both = co_await when_all(blocking([] { return 1; }),
                                      blocking([](const std::stop_token&) { return 2; }));
  verify(both == std::tuple{1, 2}, "a blocking call gives its value");
}

void start_and_stop(runtime& /*unused*/) {
  runtime rt{{.workers = 3, .on_error = note_error, .blocking = {.min_threads = 1}}};
  verify(rt.submit_after(10us, give_later, 1).get() == 1, "a submission gives its value");
  const serial_executor line{rt};
  verify(submit_to(line, [] { return 2; }).get() == 2, "an executor gives its value");
  rt.submit(give_never);
  verify(rt.stats().workers.size() == 3, "all workers have started");
}

/// Blocks both workers until a spare has run the task behind them, or could not be started.
void need_a_spare(runtime& rt) {
  const bool was_reported = fault_is_reported();
  const auto arrived = std::make_shared<std::atomic<int>>(0);
  const auto meet = [=] {
    ++*arrived;
    block_until([&] { return *arrived >= 3 || fault_is_reported() != was_reported; });
  };
  std::array<handle<>, 3> parties;
  try {
    std::ranges::generate(parties, [&] { return rt.submit(meet); });
  } catch (const std::bad_alloc&) {
    *arrived = 3;
    throw;
  }
  std::ranges::for_each(parties, &handle<>::get);
}

task<> dump_and_trace() {
  static const scratch_folder folder;
  verify(!dump_tasks().empty(), "a dump shows something");
  trace recording{folder / "trace.json", {.max_bytes = trace_options::smallest_buffer}};
  co_await yield();
  recording.stop();
}

TEST_CASE("a runtime starts and stops, or says why not, whatever the system refuses") {
  sweep(scenario{start_and_stop},
        {no_memory, no_thread, no_descriptor, no_watches, ring_forbidden, ring_unknown,
         ring_invalid, ring_too_large},
        {interrupted});
}

TEST_CASE("a kernel that knows no set-up flags still gets a ring") {
  const backend usual = runtime{{.workers = 1}}.backend().kind;
  const scenario start{[usual](runtime& /*unused*/) {
    verify(runtime{{.workers = 1}}.backend().kind == usual, "the backend is the usual one");
  }};
  CHECK(complaint_about(start, ring_invalid, 1).empty());
}

TEST_CASE("scopes, joins, races, loops and channels survive any allocation that fails") {
  const auto body = GENERATE(&spawn_and_join, &race_and_time_out, &share_work, &pass_messages);
  sweep(scenario{body}, {no_memory});
}

TEST_CASE("a lack of memory skips no clean-up, no relocking and no wait for a callback") {
  sweep(scenario{keep_promises}, {no_memory});
  sweep(scenario{cancel_a_callback}, {no_memory});
}

TEST_CASE("a queue that cannot grow loses no task") {
  sweep(scenario{outgrow_queues}, {no_large_block});
}

TEST_CASE("a blocking call runs, or says why not") {
  sweep(scenario{block_twice}, {no_memory, no_thread});
}

TEST_CASE("a spare that cannot be made is reported, and is made later") {
  sweep(scenario{need_a_spare, 2}, {no_memory, no_thread, no_descriptor, ring_too_large});
}

TEST_CASE("a dump or a trace that finds no memory lets the workers go on") {
  sweep(scenario{dump_and_trace}, {no_memory});
}

// Only the program that keeps the frame pool runs this, before any slab has been mapped.
TEST_CASE("a frame pool that gets no slab throws bad_alloc, and recovers", "[.pool]") {
  CHECK(sweep_cold(scenario{spawn_and_join}, no_pages) != 0);
}

}  // namespace
}  // namespace whorl::test
