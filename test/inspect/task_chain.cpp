#include <whorl/core/async_generator.hpp>

#include "inspect/support.hpp"
#include "inspect/symbols.hpp"

namespace app {
namespace {

using names = std::vector<std::string>;

task<names> innermost(bool suspends) {
  if (suspends) {
    co_await sleep_for(1ms);
  }
  try {
    throw std::runtime_error{"logged"};
  } catch (const std::runtime_error&) {
    co_return functions_of(current_task_chain());
  }
}

task<names> middle(bool suspends) {
  co_return co_await with_timeout(1h, innermost(suspends));
}

task<names> outermost(bool suspends) {
  auto joined = co_await when_all(middle(suspends));
  co_return std::get<0>(joined);
}

task<names> spawner() {
  co_return co_await with_scope(
      [](scope& children) -> task<names> { co_return co_await children.spawn(innermost, true); });
}

async_generator<names> source() {
  co_await sleep_for(1ms);
  co_yield functions_of(current_task_chain());
}

task<names> consumer() {
  auto items = source();
  auto first = co_await items.next();
  co_return *first;
}

names plain() {
  return functions_of(current_task_chain());
}

TEST_CASE("the current chain is the same whether or not the task has suspended") {
  const bool suspends = GENERATE(false, true);
  CHECK(run({.workers = 1}, outermost(suspends)) ==
        names{"app::innermost", "app::middle", "app::outermost"});
}

TEST_CASE("the current chain ends at what was spawned, and is empty outside a task") {
  runtime rt{each_worker_count()};
  CHECK(rt.block_on(spawner()) == names{"app::innermost"});
  CHECK(rt.block_on(consumer()) == names{"app::source", "app::consumer"});
  CHECK(rt.submit(plain).get() == names{"app::plain"});
  CHECK(plain().empty());
}

TEST_CASE("a chain prints as one line, however long it is") {
  const task_frame parse{"parse", "/src/parse.cpp", 12};
  task_chain chain{{parse, parse, {"serve"}}};
  CHECK(to_string(chain) == "parse (parse.cpp:12), 2 times <- serve");
  for (int i = 0; i < 500; ++i) {
    chain.frames.insert(chain.frames.end(), {{"ping"}, {"pong"}});
  }
  CHECK(has(to_string(chain), "pong <- ... 970 more <- ping"));
}

TEST_CASE("names are shown without their types") {
  const auto [demangled, shown] = GENERATE(table<std::string, std::string>({
      {"a::f(a::f(int)::_ZN1a1fEi.Frame*) [clone .actor] [clone .cold]", "a::f"},
      {"whorl::task<std::pair<int, int> > a::b<int>::f<void (*)(int)>(int) [clone .resume]",
       "a::b::f"},
      {"(anonymous namespace)::f[abi:cxx11](int) const &", "f"},
      {"a::f()::{lambda(int)#1}::operator()(int) const [clone .actor]", "a::f::{lambda}"},
      {"auto a::f()::$_10::operator()<int>(int) const [clone .resume]", "a::f::{lambda}"},
      {"a::pipe::operator<<(int) [clone .resume]", "a::pipe::operator<<"},
      {"a::operators::f()", "a::operators::f"},
      {"void whorl::detail::function_object<main::{lambda()#2}>()", "main::{lambda}"},
      {"unbalanced<(", "unbalanced"},
  }));
  CHECK(detail::shorten(demangled) == shown);
}

}  // namespace
}  // namespace app
