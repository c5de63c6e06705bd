#include "crawl.hpp"

#include <whorl/http.hpp>
#include <whorl/runtime/runtime.hpp>
#include <whorl/scope/when_all.hpp>

#include <numeric>

namespace {

whorl::task<std::uint64_t> visit(const whorl::http::client& client, std::string url) {
  const whorl::http::response page = co_await client.get(std::move(url));
  co_return bench::worth_of(page.body);
}

whorl::task<std::uint64_t> crawl_site(const whorl::http::client& client, std::string site,
                                      std::string index_path) {
  const whorl::http::response index = co_await client.get(site + index_path);
  const std::vector<std::string> paths = bench::paths_in(index.body);
  const auto worths = co_await whorl::when_all(
      paths.size(), [&](std::size_t i) { return visit(client, site + paths[i]); });
  co_return std::accumulate(worths.begin(), worths.end(), std::uint64_t{0});
}

bench::report crawl(bench::request request) {
  whorl::runtime runtime{{.workers = request.workers}};
  const whorl::http::client client;
  bench::timed_crawl(request, [&](const std::string& site, const std::string& index_path) {
    return runtime.block_on(crawl_site(client, site, index_path));
  });
}

const bench::table crawl_table{{"crawl", crawl}};

}  // namespace
