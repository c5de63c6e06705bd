#pragma once

// Owners for libcurl's objects.

#include <whorl/http/errc.hpp>

#include <curl/curl.h>

#include <memory>
#include <new>

namespace whorl::detail {

template <auto Free>
struct freed_by {
  void operator()(auto* object) const noexcept { Free(object); }
};

using easy_handle = std::unique_ptr<CURL, freed_by<curl_easy_cleanup>>;
using multi_handle = std::unique_ptr<CURLM, freed_by<curl_multi_cleanup>>;
using url_handle = std::unique_ptr<CURLU, freed_by<curl_url_cleanup>>;
using curl_lines = std::unique_ptr<curl_slist, freed_by<curl_slist_free_all>>;
using curl_text = std::unique_ptr<char, freed_by<curl_free>>;

/// Must come before any other use of libcurl, even of its URL parser.
inline void start_libcurl() {
  static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
  if (started != CURLE_OK) {
    throw std::system_error{http::errc::transfer_failed, curl_easy_strerror(started)};
  }
}

/// For libcurl's functions that give null for want of memory.
template <class T>
T* allocated(T* object) {
  if (object == nullptr) {
    throw std::bad_alloc{};
  }
  return object;
}

inline void append(curl_lines& lines, const char* line) {
  curl_slist* const first = allocated(curl_slist_append(lines.get(), line));
  if (!lines) {
    lines.reset(first);
  }
}

}  // namespace whorl::detail
