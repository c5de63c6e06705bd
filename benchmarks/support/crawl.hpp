// What the C++ contenders of the crawl benchmark share.
#pragma once

#include <concepts>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <sstream>
#include <string>
#include <vector>

#include "bench.hpp"

namespace bench {

/// The lines of the index.
inline std::vector<std::string> paths_in(const std::string& index) {
  std::vector<std::string> paths;
  std::istringstream lines{index};
  for (std::string line; std::getline(lines, line);) {
    paths.push_back(line);
  }
  return paths;
}

/// What a page adds to the result.
inline std::uint64_t worth_of(const std::string& page) {
  return std::stoull(page) + page.size();
}

/// Times `crawl(site, index_path)` between the harness's two looks at the process, and exits.
[[noreturn]] void timed_crawl(request wanted, std::invocable<std::string, std::string> auto crawl) {
  announce_ready();
  std::string site;
  std::getline(std::cin, site);
  print(timed([&] { return crawl(site, "/slow/index/" + std::to_string(wanted.size)); }));
  std::cin.get();
  std::_Exit(EXIT_SUCCESS);
}

}  // namespace bench
