#include "http/server.hpp"

#include <whorl/scope/race.hpp>

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <set>

namespace whorl::test {
namespace {

/// One nginx for all the tests, with a port for each version of HTTP.
class nginx {
 public:
  static const nginx& running() {
    static const nginx one;
    return one;
  }

  ~nginx() {
    ::kill(pid_, SIGTERM);
    ::waitpid(pid_, nullptr, 0);
    std::filesystem::remove_all(folder_);
  }

  [[nodiscard]] std::string url(http::version version, const std::string& target,
                                const std::string& host = "localhost") const {
    return "https://" + host + ':' + ports_[version == http::version::http_2 ? 0 : 1] + target;
  }

  [[nodiscard]] http::client trusting_client(const std::string& proxy = "") const {
    return http::client{{.ca_file = folder_ + "/cert.pem", .proxy = proxy}};
  }

  const std::string large = patterned(1'000'000);

 private:
  nginx() {
    REQUIRE(::mkdtemp(folder_.data()) != nullptr);
    std::ofstream{folder_ + "/large"} << large;
    std::array<int, 2> pipe{};
    REQUIRE(::pipe2(pipe.data(), O_CLOEXEC) == 0);
    const unique_fd output{pipe[0]};

    posix_spawn_file_actions_t actions;
    ::posix_spawn_file_actions_init(&actions);
    ::posix_spawn_file_actions_adddup2(&actions, pipe[1], STDOUT_FILENO);
    // The pipe has taken the numbers that these are given, so neither overwrites the other.
    const std::array<loopback_listener, 2> listeners;
    for (const int index : {0, 1}) {
      ::fcntl(listeners[index].socket.get(), F_SETFL, O_NONBLOCK);
      ::posix_spawn_file_actions_adddup2(&actions, listeners[index].socket.get(), 3 + index);
      ports_[index] = std::to_string(listeners[index].port);
    }
    std::string script = std::filesystem::path{WHORL_TEST_FOLDER} / "nginx.sh";
    const std::array<char*, 5> arguments{script.data(), folder_.data(), ports_[0].data(),
                                         ports_[1].data(), nullptr};
    REQUIRE(::posix_spawn(&pid_, script.c_str(), &actions, nullptr, arguments.data(), environ) ==
            0);
    ::posix_spawn_file_actions_destroy(&actions);
    ::close(pipe[1]);
    char byte = 0;
    REQUIRE(::read(output.get(), &byte, 1) == 0);
  }

  std::string folder_ = std::filesystem::temp_directory_path() / "whorl-nginx-XXXXXX";
  std::array<std::string, 2> ports_;
  pid_t pid_ = 0;
};

http::version each_version() {
  return GENERATE(http::version::http_2, http::version::http_1_1);
}

}  // namespace

TEST_CASE("HTTPS checks who signed the certificate and whom it names, unless told not to") {
  const nginx& server = nginx::running();
  const std::string named = server.url(http::version::http_2, "/connection");
  const std::string unnamed = server.url(http::version::http_2, "/connection", "127.0.0.1");
  CHECK(run(server.trusting_client().get(named)).ok());

  const std::system_error unsigned_by_any = error_from(http::client{}.get(named));
  CHECK(unsigned_by_any.code() == http::errc::untrusted_certificate);
  CHECK_THAT(unsigned_by_any.what(), mentions(named));
  CHECK(error_from(server.trusting_client().get(unnamed)).code() ==
        http::errc::untrusted_certificate);
  CHECK(run(http::client{{.insecure_skip_verification = true}}.get(unnamed)).ok());
  CHECK_THAT(error_from(http::client{{.ca_file = "missing.pem"}}.get(named)).what(),
             mentions("missing.pem"));
}

TEST_CASE("HTTPS goes through a proxy's tunnel, which is used again") {
  const nginx& server = nginx::running();
  const http::version version = each_version();
  const http::url wanted{server.url(version, "/large")};
  const http_server proxy{[&](http_peer& peer) {
    peer.write(peer.target == wanted.host_and_port() ? "HTTP/1.1 200 Open\r\n\r\n" : "wrong");
    peer.relay_to(wanted.port());
  }};
  const http::client client = server.trusting_client(proxy.url());
  for (int round = 0; round < 2; ++round) {
    const http::response got = run(client.get(wanted.text()));
    CHECK((got.body == server.large && got.version == version));
  }
  CHECK(proxy.requests == 1);
}

TEST_CASE("the authorities that a client is given hold for an HTTPS proxy too") {
  const nginx& proxy = nginx::running();
  const std::string address = proxy.url(http::version::http_1_1, "/");
  const http_server direct{[](http_peer& peer) { peer.reply(500, ""); }};
  CHECK((run(proxy.trusting_client(address).get(direct.url("/large"))).body == proxy.large));
  CHECK(error_from(http::client{{.proxy = address}}.get(direct.url())).code() ==
        http::errc::untrusted_certificate);
}

TEST_CASE("requests do not wait for a slow one, and under HTTP/2 they all share a connection") {
  const nginx& server = nginx::running();
  const http::version version = each_version();
  const http::client client = server.trusting_client();
  const auto fetch = [&](std::size_t) { return client.get(server.url(version, "/connection")); };
  REQUIRE(run(fetch(0)).ok());
  auto ended =
      run(each_worker_count(), race(client.get(server.url(version, "/slow")), when_all(20, fetch)));
  std::set<std::string> connections;
  for (const http::response& got : std::get<1>(ended.values).value()) {
    CHECK(got.version == version);
    connections.insert(got.body);
  }
  if (version == http::version::http_2) {
    CHECK(connections.size() == 1);
  }
}

TEST_CASE("large bodies arrive whole over TLS, beside transfers that are stalled or aborted") {
  const nginx& server = nginx::running();
  const http::version version = each_version();
  const http::client client = server.trusting_client();
  const auto fetch = [&](std::size_t index) -> task<bool> {
    const std::string url = server.url(version, index % 2 == 0 ? "/large" : "/packed");
    http::response_stream stalled = co_await client.open(url);
    const auto cut =
        co_await as_result(with_timeout(5ms, client.get(server.url(version, "/slow"))));
    const http::response whole = co_await client.get(url);
    std::string streamed;
    for (std::string piece; !(piece = co_await stalled.receive()).empty();) {
      streamed += piece;
    }
    const bool was_packed = whole.headers.find("content-encoding").has_value();
    const bool is_intact = whole.body == server.large && streamed == server.large;
    co_return (is_intact && cut.error() == std::errc::timed_out && was_packed == (index % 2 != 0));
  };
  CHECK(run(each_worker_count(), when_all(4, fetch)) == std::vector<bool>(4, true));
}

TEST_CASE("a source is uploaded over TLS") {
  const nginx& server = nginx::running();
  const http::client client = server.trusting_client();
  std::size_t given = 0;
  http::request upload{"PUT", server.url(each_version(), "/uploaded")};
  upload.source = [&]() -> task<std::string> {
    co_await sleep_for(1ms);
    co_return server.large.substr(std::exchange(given, given + 100'000), 100'000);
  };
  CHECK(run(each_worker_count(), client.send(upload)).ok());
  CHECK((run(client.get(upload.url)).body == server.large));
}

}  // namespace whorl::test
