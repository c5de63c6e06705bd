#pragma once

#include <whorl/whorl.hpp>

#include <atomic>
#include <cstddef>
#include <optional>
#include <string>

namespace crawler {

/// What became of one URL.
struct page {
  std::string url;
  std::size_t depth = 0;
  std::optional<int> status{};
  std::optional<std::string> title{};
  /// Where it redirects to.
  std::string location{};
  std::string error{};
};

/// A line of JSON for each page on standard output, and the counts on standard error. Any task may
/// use it.
class report {
 public:
  /// Writes a whole line or, if it is cancelled, none.
  whorl::task<> add(const page& done);

  /// On a terminal, keeps a line of counts up to date. It ends only by being cancelled.
  whorl::task<> show_progress();

  /// `ending` says why the crawl is over.
  void summarize(std::string_view ending) const;

  std::atomic<std::size_t> pending = 0;
  std::atomic<std::size_t> forbidden = 0;

 private:
  [[nodiscard]] std::string counts() const;
  void erase_progress() const;

  const bool shows_progress_ = whorl::io::standard_error().is_terminal();
  const whorl::clock::time_point start_ = whorl::clock::now();
  whorl::mutex writing_;

  std::atomic<std::size_t> pages_ = 0;
  std::atomic<std::size_t> failed_ = 0;
};

}  // namespace crawler
