// The crawl on libcurl's blocking interface: in sequence, and on a pool of threads.
#include "crawl.hpp"

#include <curl/curl.h>

#include <algorithm>
#include <atomic>
#include <memory>
#include <stdexcept>
#include <thread>

namespace {

/// Keeps its connection from one request to the next.
class blocking_client {
 public:
  std::string get(const std::string& url) {
    std::string body;
    curl_easy_setopt(handle_.get(), CURLOPT_URL, url.c_str());
    curl_easy_setopt(handle_.get(), CURLOPT_PROXY, "");
    curl_easy_setopt(handle_.get(), CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(handle_.get(), CURLOPT_WRITEFUNCTION, append);
    curl_easy_setopt(handle_.get(), CURLOPT_WRITEDATA, &body);
    if (const CURLcode code = curl_easy_perform(handle_.get())) {
      throw std::runtime_error{url + ": " + curl_easy_strerror(code)};
    }
    return body;
  }

 private:
  static std::size_t append(char* bytes, std::size_t size, std::size_t count, void* body) {
    static_cast<std::string*>(body)->append(bytes, size * count);
    return size * count;
  }

  std::unique_ptr<CURL, void (*)(CURL*)> handle_{curl_easy_init(), curl_easy_cleanup};
};

template <std::size_t Threads>
bench::report crawl(bench::request request) {
  curl_global_init(CURL_GLOBAL_DEFAULT);
  bench::timed_crawl(request, [](const std::string& site, const std::string& index_path) {
    const std::vector<std::string> paths =
        bench::paths_in(blocking_client{}.get(site + index_path));
    std::atomic<std::size_t> next = 0;
    std::atomic<std::uint64_t> sum = 0;
    const auto work = [&] {
      blocking_client client;
      for (std::size_t i = 0; (i = next++) < paths.size();) {
        sum += bench::worth_of(client.get(site + paths[i]));
      }
    };
    std::vector<std::jthread> pool;
    while (pool.size() + 1 < std::min(Threads, paths.size())) {
      pool.emplace_back(work);
    }
    work();
    pool.clear();
    return sum.load();
  });
}

const bench::table workloads{{"crawl_in_sequence", crawl<1>}, {"crawl_on_pool", crawl<1000>}};

}  // namespace
