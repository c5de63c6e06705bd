#include "report.hpp"

#include "settings.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace crawler {
namespace {

std::string line_for(const page& done) {
  using json = nlohmann::ordered_json;
  json line{{"url", done.url},
            {"status", done.status ? json(*done.status) : json()},
            {"title", done.title ? json(*done.title) : json()},
            {"depth", done.depth}};
  if (!done.location.empty()) {
    line["location"] = done.location;
  }
  if (!done.error.empty()) {
    line["error"] = done.error;
  }
  return line.dump(-1, ' ', false, json::error_handler_t::replace) + '\n';
}

}  // namespace

whorl::task<> report::add(const page& done) {
  const std::string line = line_for(done);
  const auto held = co_await writing_.lock();
  if (shows_progress_ && whorl::io::standard_output().is_terminal()) {
    erase_progress();
  }
  co_await whorl::shield(whorl::io::standard_output().write_all(line));
  ++pages_;
  failed_ += done.error.empty() ? 0 : 1;
}

whorl::task<> report::show_progress() {
  while (shows_progress_) {
    co_await whorl::sleep_for(seconds{0.1});
    const auto held = co_await writing_.lock();
    erase_progress();
    fmt::print(stderr, "{}, {} to go", counts(), pending.load());
  }
  co_await whorl::sleep_for(seconds::max());
}

void report::summarize(std::string_view ending) const {
  erase_progress();
  fmt::print(stderr, "{} after {:.1f} s: {}\n", ending,
             seconds{whorl::clock::now() - start_}.count(), counts());
}

std::string report::counts() const {
  const std::size_t pages = pages_;
  return fmt::format("{} {}, {} failed, {} forbidden by robots.txt", pages,
                     pages == 1 ? "page" : "pages", failed_.load(), forbidden.load());
}

void report::erase_progress() const {
  if (shows_progress_) {
    fmt::print(stderr, "\r\x1b[K");
  }
}

}  // namespace crawler
