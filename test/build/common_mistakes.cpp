// Each line that ends in "Refused:" must draw an error or warning of its own, with those words in
// the first few lines.

#include <whorl/whorl.hpp>

#include <future>
#include <memory>
#include <vector>

using namespace whorl;
using namespace std::chrono_literals;

task<> work();
task<int> number();
task<> by_reference(int& target);
task<> by_pointer(std::unique_ptr<int> owned);
task<int> answer(net::tcp_stream peer);
task<> borrow(net::tcp_stream& peer);
void plain(int& target);

task<> forgetting_co_await(mutex& guarded, semaphore& permits) {
  work();                           // Refused: until you co_await it
  with_timeout(1s, work());         // Refused: until you co_await it
  sleep_for(1s);                    // Refused: nodiscard
  auto later = work();              // Refused: unused variable
  auto held = guarded.lock();       // Refused: unused variable
  auto permit = permits.acquire();  // Refused: unused variable
  co_await yield();
}

bool testing_a_task() {
  return bool{number()};  // Refused: co_await the task
}

task<> awaiting_what_cannot_be(std::future<int> foreign, channel<int> values, const task<>& kept) {
  co_await work;     // Refused: Await a non-const task or operation
  co_await 1s;       // Refused: sleep_for(1s)
  co_await foreign;  // Refused: Await a non-const task or operation
  co_await values;   // Refused: Await a non-const task or operation
  co_await kept;     // Refused: Await a non-const task or operation
}

task<> copying(task<> once) {
  return task<>{once};  // Refused: pass it with std::move
}

task<> a_function_for_a_task(runtime& host) {
  co_await when_all(plain, plain);        // Refused: Pass calls such as f()
  co_await race(work, work);              // Refused: Pass calls such as f()
  co_await first_ok(work, work);          // Refused: Pass calls such as f()
  co_await shield(work);                  // Refused: not f,
  co_await with_timeout(1s, work);        // Refused: (5s, f())
  co_await as_result(co_await number());  // Refused: not co_await f()
  host.block_on(work);                    // Refused: not f.
}

task<> a_task_for_a_function(scope& children, runtime& host) {
  children.spawn(work());       // Refused: not (f(x))
  host.submit(work());          // Refused: not (f(x))
  co_await blocking(work());    // Refused: not (f(x))
  co_await retry(work());       // Refused: Each attempt needs a new task
  co_await with_scope(work());  // Refused: Pass a coroutine
}

task<> arguments_that_do_not_fit(scope& children, int count, std::unique_ptr<int> owned) {
  children.spawn(by_reference, count);       // Refused: std::ref
  children.spawn(by_pointer, owned);         // Refused: std::move
  co_await blocking(plain, count);           // Refused: std::ref
  run(by_reference, count);                  // Refused: std::ref
  run({.workers = 1}, by_reference, count);  // Refused: or (f, x)
}

task<> functions_of_the_wrong_kind(std::vector<int> items, channel<int> values) {
  const auto is_no_coroutine = [](scope& /*children*/) {};
  const auto gives_a_value = [](int /*item*/) { return number(); };
  co_await with_scope(is_no_coroutine);                   // Refused: co_return
  co_await for_each(items, 2, gives_a_value);             // Refused: use when_all
  co_await parallel_for(0, 9, gives_a_value);             // Refused: use when_all
  co_await net::serve(net::tcp_listener{}, answer);       // Refused: task<> f(tcp_stream
  co_await net::serve(net::tcp_listener{}, borrow);       // Refused: by_value
  co_await select(values.receive(), sleep_for(1s), 1ms);  // Refused: for tasks, use race
}

task<> a_number_for_a_time() {
  co_await sleep_for(100);                                 // Refused: such as 100ms
  co_await sleep_until(std::chrono::system_clock::now());  // Refused: Pass a steady time
  co_await with_timeout(5, work());                        // Refused: (5s, f())
  co_await with_deadline(5s, work());                      // Refused: Pass a steady time
  co_await interval{5}.tick();                             // Refused: such as 100ms
}
