// Crawls a site with a task for each page, and prints a line of JSON for each. Read crawl.cpp next.

#include <whorl/http.hpp>
#include <whorl/whorl.hpp>

#include "crawl.hpp"
#include "report.hpp"
#include "settings.hpp"

#include <fmt/format.h>
#include <CLI/CLI.hpp>

#include <algorithm>
#include <csignal>
#include <thread>

namespace {

/// Gives the exit status.
whorl::task<int> crawl_until_signal(whorl::http::url start, crawler::settings settings) {
  whorl::io::signal_set stop{SIGINT, SIGTERM};
  crawler::report report;
  crawler::crawl crawl{std::move(start), settings, report};

  // A signal wins the race, which cancels every page's task and waits for them all.
  const auto ended = co_await whorl::race(stop.wait(), report.show_progress(), crawl.run());

  if (const std::optional<int> signal = std::get<0>(ended.values)) {
    report.summarize("Interrupted");
    co_return 128 + *signal;
  }
  report.summarize(crawl.was_cut_short() ? "Stopped at --max-pages" : "Finished");
  if (!crawl.fault_at_start().empty()) {
    throw std::runtime_error{crawl.fault_at_start()};
  }
  co_return 0;
}

}  // namespace

int main(int argc, char** argv) try {
  std::string start;
  crawler::settings settings;
  double delay = settings.delay.count();
  double timeout = settings.timeout.count();
  const auto at_least = [](auto least) {
    return CLI::Range(least, decltype(least){1'000'000'000}).description("");
  };

  CLI::App app{"Crawls a site, and prints a line of JSON for each page."};
  app.add_option("URL", start, "Where to start: http://... or https://...")->required();
  app.add_option("--concurrency", settings.concurrency, "Requests at a time, in all")
      ->check(at_least(1))
      ->capture_default_str();
  app.add_option("--per-host", settings.per_host, "Requests at a time, to one host")
      ->check(at_least(1))
      ->capture_default_str();
  app.add_option("--max-pages", settings.max_pages, "Stop after this many pages")
      ->check(at_least(1));
  app.add_option("--max-depth,--depth", settings.max_depth,
                 "Go at most this many links from the start")
      ->check(at_least(0));
  app.add_option("--delay", delay, "Seconds between requests to one host")
      ->check(at_least(0.0))
      ->capture_default_str();
  app.add_option("--timeout", timeout, "Seconds that one request may take")
      ->check(at_least(0.001))
      ->capture_default_str();
  app.add_flag("--any-host", settings.any_host, "Follow links to other hosts too");
  CLI11_PARSE(app, argc, argv);
  settings.delay = crawler::seconds{delay};
  settings.timeout = crawler::seconds{timeout};

  // Only parsing is done on the blocking pool, and more threads would not make that faster.
  const std::size_t parsers = std::max(std::thread::hardware_concurrency(), 2U);
  return whorl::run({.blocking = {.max_threads = parsers}},
                    crawl_until_signal(whorl::http::url{start}, settings));
} catch (const std::exception& error) {
  fmt::print(stderr, "crawler: {}\n", error.what());
  return 1;
}
