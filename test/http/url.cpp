#include "http/server.hpp"

namespace whorl::test {

TEST_CASE("a URL is put in normal form, and gives its parts") {
  const http::url page{"HTTPS://ann:secret@LocalHost:8443/a/./b/../c d?q=é#part"};
  CHECK(page.text() == "https://ann:secret@localhost:8443/a/c%20d?q=%C3%A9");
  CHECK(page.without_credentials() == "https://localhost:8443/a/c%20d?q=%C3%A9");
  CHECK(page.origin() == "https://localhost:8443");
  CHECK(page.host() == "localhost");
  CHECK(page.port() == 8443);
  CHECK(page.target() == "/a/c%20d?q=%C3%A9");
  CHECK(http::url{"http://localhost:80"} == http::url{"http://localhost/"});
  CHECK(http::url{"https://[::1]/"}.host() == "[::1]");
  CHECK(http::url{"https://[::1]/"}.port() == 443);
  CHECK(http::url{"http://[FE80::1%25Lo]:81/"}.text() == "http://[fe80::1%25Lo]:81/");
}

TEST_CASE("a reference is resolved as RFC 3986 has it") {
  const auto [reference, expected] = GENERATE(table<std::string, std::string>({
      {"g", "http://localhost/b/c/g"},
      {"./g/", "http://localhost/b/c/g/"},
      {"/g?x=/../y", "http://localhost/g?x=/../y"},
      {"//127.0.0.1:81", "http://127.0.0.1:81/"},
      {"?y", "http://localhost/b/c/d?y"},
      {"#s", "http://localhost/b/c/d?q=/z"},
      {"", "http://localhost/b/c/d?q=/z"},
      {".", "http://localhost/b/c/"},
      {"..", "http://localhost/b/"},
      {"../../../g", "http://localhost/g"},
      {"g h?i j#k", "http://localhost/b/c/g%20h?i%20j"},
      {"https://localhost:443/x/../y", "https://localhost/y"},
  }));
  CHECK(http::url{"http://localhost/b/c/d?q=/z"}.resolve(reference)->text() == expected);
}

TEST_CASE("what is not an absolute http or https URL is refused") {
  for (const char* text : {"", "/page", "http://", "http://localhost:99999/", "http://[::1",
                           "http://localhost/a\r\nb", "http://local host/"}) {
    CAPTURE(text);
    CHECK(http::url::parse(text).error() == http::errc::bad_url);
  }
  const http::url base{"http://localhost/"};
  for (const char* text : {"file:///page", "ftp://localhost/", "gopher://localhost/"}) {
    CHECK(base.resolve(text).error() == http::errc::unsupported_scheme);
  }
  CHECK_FALSE(base.resolve("mailto:ann@localhost"));
  CHECK_FALSE(base.resolve("javascript:void(0)"));
  CHECK_FALSE(base.resolve(std::string_view{"/a\0b", 4}));
  CHECK_THROWS_WITH(http::url{"nowhere"}, mentions("nowhere"));
}

}  // namespace whorl::test
