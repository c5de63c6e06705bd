#include "http/easy_request.hpp"

#include <fmt/format.h>
#include <sys/socket.h>

#include <cerrno>

namespace whorl::detail {
namespace {

/// Older libcurls let child processes inherit their sockets, and forget why there is none.
curl_socket_t open_socket(void* error, curlsocktype /*purpose*/, curl_sockaddr* address) {
  const int made = ::socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
  *static_cast<int*>(error) = made < 0 ? errno : 0;
  return made;
}

http::version version_of(long code) noexcept {
  switch (code) {
    case CURL_HTTP_VERSION_1_0:
      return http::version::http_1_0;
    case CURL_HTTP_VERSION_1_1:
      return http::version::http_1_1;
    default:
      return http::version::http_2;
  }
}

std::error_code error_of(CURLcode code) noexcept {
  switch (code) {
    case CURLE_URL_MALFORMAT:
      return http::errc::bad_url;
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_RESOLVE_PROXY:
      return net::dns_errc::not_found;
    case CURLE_OUT_OF_MEMORY:
      return std::make_error_code(std::errc::not_enough_memory);
    case CURLE_OPERATION_TIMEDOUT:
      return std::make_error_code(std::errc::timed_out);
    case CURLE_PEER_FAILED_VERIFICATION:
      return http::errc::untrusted_certificate;
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_SSL_CACERT_BADFILE:
      return http::errc::tls_failed;
    case CURLE_GOT_NOTHING:
    case CURLE_PARTIAL_FILE:
    case CURLE_RECV_ERROR:
    case CURLE_SEND_ERROR:
    case CURLE_SEND_FAIL_REWIND:
    case CURLE_HTTP2:
    case CURLE_HTTP2_STREAM:
      return http::errc::connection_lost;
    case CURLE_UNSUPPORTED_PROTOCOL:  // The scheme is known to be good, so this is about the reply.
    case CURLE_WEIRD_SERVER_REPLY:
    case CURLE_BAD_CONTENT_ENCODING:
      return http::errc::bad_response;
    default:
      return http::errc::transfer_failed;
  }
}

}  // namespace

easy_request::easy_request(const http_hop& hop, const http_route& route,
                           const http::client_options& options)
    : body_{hop.body} {
  set(CURLOPT_ERRORBUFFER, account_.data());
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_ACCEPT_ENCODING, "");  // All that this libcurl can decompress.
  set_connection(hop.url, route);
  set_trust(options);
  set_method(hop);
  set_headers(hop.headers);
}

void easy_request::set_connection(const http::url& url, const http_route& route) {
  set(CURLOPT_URL, url.text().c_str());
  set(CURLOPT_OPENSOCKETFUNCTION, open_socket);
  set(CURLOPT_OPENSOCKETDATA, &socket_error_);
  set(CURLOPT_TCP_KEEPALIVE, 1L);
  // The first handshake with a host shows whether the others can share its connection. If they
  // cannot, newer libcurls go on waiting until that whole transfer has ended.
  static const bool waits_for_handshake_only =
      curl_version_info(CURLVERSION_NOW)->version_num < CURL_VERSION_BITS(8, 0, 0);
  set(CURLOPT_PIPEWAIT, url.is_https() && waits_for_handshake_only ? 1L : 0L);
  set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
  if (route.proxy != nullptr) {
    set(CURLOPT_PROXY, route.proxy);
    set(CURLOPT_NOPROXY, "");
  }
  if (!route.addresses.empty()) {
    // With the plus sign, libcurl forgets the entry after a minute.
    append(addresses_, fmt::format("+{}:{}:{}", url.host(), url.port(), route.addresses).c_str());
    set(CURLOPT_RESOLVE, addresses_.get());
  }
  // Where libcurl does look up a name, on a thread, an abort must not wait for that thread.
  set(CURLOPT_QUICK_EXIT, 1L);
}

void easy_request::set_trust(const http::client_options& options) {
  if (options.insecure_skip_verification) {
    set(CURLOPT_SSL_VERIFYPEER, 0L);
    set(CURLOPT_SSL_VERIFYHOST, 0L);
  }
  if (!options.ca_file.empty()) {
    set(CURLOPT_CAINFO, options.ca_file.c_str());
    set(CURLOPT_PROXY_CAINFO, options.ca_file.c_str());
    set(CURLOPT_PROXY_CAPATH, static_cast<const char*>(nullptr));
  }
  // A file is enough. With a folder beside it, libcurl parses the file for each connection.
  if (!options.ca_file.empty() || info<char*>(CURLINFO_CAINFO) != nullptr) {
    set(CURLOPT_CAPATH, static_cast<const char*>(nullptr));
  }
}

void easy_request::set_method(const http_hop& hop) {
  set(CURLOPT_CUSTOMREQUEST, hop.method.c_str());
  if (hop.method == "HEAD") {
    set(CURLOPT_NOBODY, 1L);
  } else if (hop.has_source) {
    set(CURLOPT_UPLOAD, 1L);
    // With a size of zero, the request would be complete before the source had been asked.
    if (hop.source_size.value_or(0) != 0) {
      set(CURLOPT_INFILESIZE_LARGE, static_cast<curl_off_t>(*hop.source_size));
    }
  } else if (body_ || hop.method == "POST" || hop.method == "PUT" || hop.method == "PATCH") {
    set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body_ ? body_->size() : 0));
    set(CURLOPT_POSTFIELDS, body_ ? body_->data() : "");
  }
}

void easy_request::set_headers(const http::header_list& headers) {
  // To libcurl, "Name;" is an empty header, and "Name:" turns off one that it would add.
  for (const http::header& each : headers) {
    const auto& [name, value] = each;
    const bool is_blank = value.find_first_not_of(" \t") == std::string::npos;
    append(each.is("proxy-authorization") ? proxy_headers_ : headers_,
           (is_blank ? name + ';' : fmt::format("{}: {}", name, value)).c_str());
  }
  if (!headers.find("content-type")) {
    append(headers_, "Content-Type:");
  }
  if (!headers.find("expect")) {
    append(headers_, "Expect:");
  }
  set(CURLOPT_HTTPHEADER, headers_.get());
  set(CURLOPT_PROXYHEADER, proxy_headers_.get());
}

std::optional<http::response_head> easy_request::head(const http::url& url) const {
  const auto status = static_cast<int>(info<long>(CURLINFO_RESPONSE_CODE));
  if (status < 200) {
    return std::nullopt;
  }
  http::response_head made{status, url, {}, version_of(info<long>(CURLINFO_HTTP_VERSION))};
  for (curl_header* each = nullptr;
       (each = curl_easy_nextheader(handle(), CURLH_HEADER, -1, each)) != nullptr;) {
    // Older libcurls leave the carriage return in an empty value.
    const std::string_view value = each->value;
    made.headers.add(each->name, std::string{value.substr(0, value.find_last_not_of("\r\n") + 1)});
  }
  return made;
}

std::optional<std::uint64_t> easy_request::announced_size() const noexcept {
  const auto size = info<curl_off_t>(CURLINFO_CONTENT_LENGTH_DOWNLOAD_T);
  curl_header* encoding = nullptr;
  if (size < 0 ||
      curl_easy_header(handle(), "content-encoding", 0, CURLH_HEADER, -1, &encoding) == CURLHE_OK) {
    return std::nullopt;
  }
  return size;
}

bool easy_request::means_overflow(CURLcode code) noexcept {
  constexpr int too_large = 100;  // CURLE_TOO_LARGE, from libcurl 8.6.
  return code == CURLE_OUT_OF_MEMORY || static_cast<int>(code) == too_large;
}

std::error_code easy_request::cause_of(CURLcode code) const noexcept {
  // After any other failure, the number may be left from an address that was tried in vain.
  const auto noted = static_cast<int>(info<long>(CURLINFO_OS_ERRNO));
  const int number = noted != 0 ? noted : socket_error_;
  if (code == CURLE_COULDNT_CONNECT && number != 0) {
    return {number, std::generic_category()};
  }
  return error_of(code);
}

std::string_view easy_request::account_of(CURLcode code) const noexcept {
  return account_.front() != '\0' ? account_.data() : curl_easy_strerror(code);
}

}  // namespace whorl::detail
