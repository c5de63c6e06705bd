#include "http/server.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <future>
#include <latch>

namespace whorl::test {

TEST_CASE("a response has its status, headers and body, even if the status is an error") {
  const http_server server{[](http_peer& peer) {
    peer.write("HTTP/1.1 103 Early Hints\r\nLink: </early>\r\n\r\n");
    peer.reply(404, std::string_view{"no\0ne", 5}, "X-Two: a\r\nx-two:  b \r\nX-Empty:\r\n");
  }};
  const http::response got = run(http::client{}.get(server.url("/page#part")));
  CHECK(got.status == 404);
  CHECK_FALSE(got.ok());
  CHECK(got.url.text() == server.url("/page"));
  CHECK(got.version == http::version::http_1_1);
  CHECK(got.body == std::string_view{"no\0ne", 5});
  CHECK(got.headers.size() == 4);
  CHECK(got.headers.find("X-TWO") == "a");
  CHECK(got.headers.begin()[2].value == "b");
  CHECK(got.headers.find("x-empty") == "");
  CHECK_FALSE(got.headers.find("link"));
}

TEST_CASE("a request goes out as it was written") {
  const http_server server{mirror};
  const http::client client;
  const std::string upload = patterned(2 << 20);
  const std::string post =
      run(client.post(server.url("/a b"), upload, {{"X-Full", "é\tx"}, {"X-Empty", ""}})).body;
  CHECK(post.starts_with("POST /a%20b HTTP/1.1\r\n"));
  CHECK(post.ends_with("\r\n\r\n" + upload));
  const std::string head = post.substr(0, post.size() - upload.size());
  CHECK_THAT(head, mentions("\r\nX-Full: é\tx\r\nX-Empty:\r\nUser-Agent: whorl\r\n"));
  CHECK_THAT(head, !mentions("Content-Type") && !mentions("Expect"));

  CHECK_THAT(run(client.send({"PUT", server.url()})).body,
             mentions("PUT / ") && mentions("Content-Length: 0"));
  CHECK_THAT(run(client.send({"DELETE", server.url()})).body,
             mentions("DELETE / ") && !mentions("Content-Length"));
  CHECK(server.accepted == 1);
}

TEST_CASE("a HEAD does not wait for the body that its headers describe") {
  const http_server server{
      [](http_peer& peer) { peer.write("HTTP/1.1 200 OK\r\nContent-Length: 999999999\r\n\r\n"); }};
  const http::response got = run(http::client{}.send({"HEAD", server.url()}));
  CHECK(got.headers.find("content-length") == "999999999");
  CHECK(got.body.empty());
}

TEST_CASE("text that could forge a header or a request is refused before anything is sent") {
  const http_server server{mirror};
  const http::client client;
  for (const http::header& bad : http::header_list{{"X-Note", "a\r\nForged: 1"},
                                                   {"X-Note", "a\nb"},
                                                   {"X-Note", "a\rb"},
                                                   {"X-Note", std::string{"a\0b", 3}},
                                                   {"X-Note: a\r\nForged", "1"},
                                                   {"Content-Length", "0"}}) {
    const std::system_error error = error_from(client.get(server.url(), {bad}));
    CHECK(error.code() == http::errc::bad_request);
    CHECK_THAT(error.what(), mentions(bad.name.substr(0, 6)) && !mentions("\n"));
  }
  CHECK(error_from(client.send({"GET / HTTP/1.1\r\nX:", server.url()})).code() ==
        http::errc::bad_request);
  CHECK(error_from(http::client{{.user_agent = "a\nb"}}.get(server.url())).code() ==
        http::errc::bad_request);
  CHECK(error_from(client.get(server.url("/\r\nForged: 1"))).code() == http::errc::bad_url);
  CHECK(server.accepted == 0);
}

TEST_CASE("tasks on all workers share one client, with all their requests in flight at once") {
  constexpr int count = 150;
  std::latch all_there{count};
  const http_server server{[&](http_peer& peer) {
    if (peer.target.starts_with("/first")) {
      all_there.arrive_and_wait();
    }
    peer.reply(200, peer.target);
  }};
  const http::client client;
  const auto fetch_thrice = [&](std::size_t index) -> task<int> {
    int right = 0;
    for (const char* round : {"/first", "/second", "/third"}) {
      const std::string target = round + std::to_string(index);
      const http::response got = co_await client.get(server.url(target));
      right += static_cast<int>(got.body == target);
    }
    co_return right;
  };
  CHECK(run(each_worker_count(), when_all(count, fetch_thrice)) == std::vector<int>(count, 3));
  CHECK(server.accepted < 2 * count);
}

TEST_CASE("a proxy is used if it is named, and the environment's is not used for loopback") {
  const http_server proxy{[](http_peer& peer) { peer.reply(200, "proxy " + peer.target); }};
  const http_server server{[](http_peer& peer) { peer.reply(200, "direct"); }};
  ::setenv("http_proxy", proxy.url().c_str(), 1);
  ::setenv("no_proxy", "127.0.0.1", 1);
  CHECK(run(http::client{{.proxy = proxy.url()}}.get(server.url())).body ==
        "proxy " + server.url());
  ::unsetenv("no_proxy");
  CHECK(run(http::client{}.get(server.url())).body == "direct");
  CHECK(run(http::client{}.get("http://localhost:" + std::to_string(server.port()))).body ==
        "direct");
  ::unsetenv("http_proxy");
}

TEST_CASE("credentials for a proxy go to the proxy, and never to the server") {
  std::promise<std::string> tunnel_request;
  const http_server proxy{[&](http_peer& peer) {
    tunnel_request.set_value(peer.head);
    peer.reply(403, "");
  }};
  const http_server server{mirror};
  const http::header_list headers{{"Proxy-Authorization", "Bearer secret"}, {"X-A", "private"}};
  CHECK_THAT(run(http::client{}.get(server.url(), headers)).body, !mentions("secret"));

  const std::string secure = "https://127.0.0.1:" + std::to_string(server.port());
  CHECK(error_from(http::client{{.proxy = proxy.url()}}.get(secure, headers)).code());
  CHECK_THAT(tunnel_request.get_future().get(),
             mentions("CONNECT") && mentions("Bearer secret") && !mentions("private"));
}

TEST_CASE("a proxy gets its credentials again after a redirect to another server") {
  const http_server server{mirror};
  const http_server proxy{[&](http_peer& peer) {
    peer.target.ends_with("/moved") ? peer.redirect(302, server.url()) : mirror(peer);
  }};
  const http::header_list headers{{"Proxy-Authorization", "Bearer secret"}, {"Cookie", "private"}};
  CHECK_THAT(run(http::client{{.proxy = proxy.url()}}.get(proxy.url("/moved"), headers)).body,
             mentions("GET " + server.url()) && mentions("secret") && !mentions("private"));
}

TEST_CASE("a redirect keeps or drops the method and body as browsers do") {
  const http_server server{[](http_peer& peer) {
    if (peer.target == "/end") {
      return mirror(peer);
    }
    peer.read_body();
    peer.redirect(std::stoi(peer.target.substr(1)), "end");
  }};
  const int status = GENERATE(301, 302, 303, 307, 308);
  const http::response got = run(http::client{}.post(server.url(fmt::format("/{}", status)), "form",
                                                     {{"Content-Type", "text/plain"}}));
  CHECK(got.url.text() == server.url("/end"));
  const bool is_kept = status >= 307;
  CHECK(got.body.starts_with(is_kept ? "POST" : "GET"));
  CHECK(got.body.ends_with("form") == is_kept);
  CHECK((got.body.find("text/plain") != std::string::npos) == is_kept);
  CHECK(server.accepted == 1);
}

TEST_CASE("credentials follow a redirect only within their origin") {
  const http_server other{mirror};
  const http_server server{[&](http_peer& peer) {
    peer.target == "/" ? mirror(peer)
                       : peer.redirect(302, peer.target == "/in" ? "/" : other.url());
  }};
  const http::header_list headers{{"Authorization", "secret"}, {"cookie", "secret"}, {"X-A", "b"}};
  CHECK_THAT(run(http::client{}.get(server.url("/in"), headers)).body,
             mentions("Authorization: secret\r\ncookie: secret"));
  CHECK_THAT(run(http::client{}.get(server.url("/out"), headers)).body,
             !mentions("secret") && mentions("X-A: b"));
}

TEST_CASE("redirects are bounded, and lead to http and https only") {
  const http_server server{[](http_peer& peer) {
    peer.redirect(302, peer.target == "/loop" ? "/loop" : peer.target.substr(2));
  }};
  const std::system_error looped = error_from(http::client{}.get(server.url("/loop")));
  CHECK(looped.code() == http::errc::too_many_redirects);
  CHECK_THAT(looped.what(), mentions(server.url("/loop")));
  CHECK(server.requests == 11);

  CHECK(run(http::client{{.max_redirects = 0}}.get(server.url("/loop"))).status == 302);
  for (const std::string& elsewhere :
       {std::string{"file:///nothing"}, "ftp://127.0.0.1:" + std::to_string(server.port())}) {
    const std::system_error error = error_from(http::client{}.get(server.url("/?" + elsewhere)));
    CHECK(error.code() == http::errc::unsupported_scheme);
    CHECK_THAT(error.what(), mentions("redirects to " + elsewhere));
  }
}

TEST_CASE("a redirect is followed without waiting for its body") {
  const http_server server{[](http_peer& peer) {
    if (peer.target == "/end") {
      return peer.reply(200, "end");
    }
    peer.write("HTTP/1.1 302 Found\r\nLocation: /end\r\n\r\nnever ending");
    peer.hang();
  }};
  CHECK(run(http::client{}.get(server.url())).body == "end");
}

}  // namespace whorl::test
