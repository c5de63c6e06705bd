#include <whorl/inspect/trace.hpp>

#include "inspect/support.hpp"

#include <unistd.h>
#include <nlohmann/json.hpp>

#include <filesystem>
#include <fstream>

namespace app {
namespace {

using nlohmann::json;

struct trace_path {
  ~trace_path() { std::filesystem::remove(path); }

  [[nodiscard]] json parse() const { return json::parse(std::ifstream{path}); }

  std::filesystem::path path =
      std::filesystem::temp_directory_path() / ("whorl-trace-" + std::to_string(::getpid()));
};

std::vector<json> events_of(const json& file, std::string_view phase, std::string_view name) {
  std::vector<json> found;
  for (const json& event : file.at("traceEvents")) {
    if (event.at("ph") == phase && event.at("name") == name) {
      found.push_back(event);
    }
  }
  return found;
}

class described final : public operation<> {
 public:
  explicit described(std::string_view text) noexcept : text_{text} {}
  [[nodiscard]] std::string_view describe() const noexcept override { return text_; }

 private:
  bool begin() noexcept override {
    wake();
    return false;
  }
  bool withdraw() noexcept override { return false; }
  outcome<> finish() override { return {}; }

  std::string_view text_;
};

task<> doze() {
  co_await with_timeout(1h, sleep_for(20ms));
}

task<> release(std::latch* released) {
  released->count_down();
  co_return;
}

task<> need_a_thief(std::latch* released) {
  co_await when_all(block_until(released), release(released));
}

task<> yield_often(int times) {
  for (int i = 0; i < times; ++i) {
    co_await yield();
  }
}

TEST_CASE("a trace has runs, waits, wake-ups and steals") {
  const trace_path out;
  runtime rt{{.workers = 2}};
  {
    const trace recording{out.path};
    rt.submit(doze).get();
    std::latch released{1};
    rt.block_on(need_a_thief(&released));
    // A run is recorded when it is over, which is after its result has been handed on.
    rt.shutdown();
    REQUIRE(rt.await_termination(10s));
  }
  const json file = out.parse();
  CHECK(file.at("otherData").at("dropped_events") == 0);
  CHECK(events_of(file, "X", "app::doze").size() >= 2);
  CHECK_FALSE(events_of(file, "i", "steal").empty());

  const std::vector<json> began = events_of(file, "b", "a sleep");
  const std::vector<json> ended = events_of(file, "e", "a sleep");
  REQUIRE(began.size() == 1);
  REQUIRE(ended.size() == 1);
  CHECK(began[0].at("id") == ended[0].at("id"));
  CHECK(began[0].at("ts") <= ended[0].at("ts"));
  const std::vector<json> arrows = events_of(file, "s", "wake-up");
  CHECK(arrows.size() == events_of(file, "f", "wake-up").size());
  CHECK_FALSE(arrows.empty());
}

TEST_CASE("names stay text in a trace") {
  const trace_path out;
  constexpr std::string_view hostile = "\"},\\\n\t</script>é";
  trace recording{out.path};
  run({.workers = 1}, when_all(described{hostile}, described{"bad \xff byte"}));
  recording.stop();
  const json file = out.parse();
  CHECK(events_of(file, "b", hostile).size() == 1);
  CHECK(events_of(file, "b", "bad \uFFFD byte").size() == 1);
}

TEST_CASE("a trace that outgrows its memory keeps the latest events") {
  const trace_path out;
  constexpr int yields = 50'000;
  trace recording{out.path, {.max_bytes = trace_options::smallest_buffer}};
  run({.workers = 1}, []() -> task<> {
    co_await yield_often(yields);
    co_await described{"the end"};
  });
  recording.stop();
  const json file = out.parse();
  const std::size_t kept = file.at("traceEvents").size();
  CHECK(kept < trace_options::smallest_buffer / 90);
  CHECK(kept + file.at("otherData").at("dropped_events").get<std::size_t>() > yields);
  CHECK(events_of(file, "b", "the end").size() == 1);
}

TEST_CASE("traces can be started and stopped while tasks run") {
  const trace_path out;
  runtime rt{each_worker_count()};
  rt.submit([]() -> task<> {
    for (;;) {
      co_await fib(12);
      co_await sleep_for(200us);
    }
  });
  for (int with_events = 0; with_events < 5;) {
    trace recording{out.path, {.max_bytes = trace_options::smallest_buffer}};
    std::this_thread::sleep_for(1ms);
    CHECK(has(dump_tasks(), "runtime 1"));
    recording.stop();
    with_events += out.parse().at("traceEvents").empty() ? 0 : 1;
  }
}

TEST_CASE("a trace that cannot be recorded or written says why") {
  const trace_path out;
  CHECK_THROWS_WITH(trace(out.path / "x"),
                    "write the trace " + (out.path / "x").string() + ": No such file or directory");
  CHECK_THROWS_AS(trace(out.path, {.max_bytes = 1}), usage_error);
  trace full{"/dev/full"};
  CHECK_THROWS_AS(trace{out.path}, usage_error);
  CHECK(code_thrown_by([&] { full.stop(); }) == std::errc::no_space_on_device);
}

}  // namespace
}  // namespace app
