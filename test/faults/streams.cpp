#include "faults/sweep.hpp"

#include <csignal>

namespace whorl::test {
namespace {

constexpr std::string_view greeting = "a line that is too long to be kept inside a string\n";

/// A stream that ends early is the echo of a failure at its other end.
void expect_greeting(std::string_view got) {
  verify(greeting.starts_with(got), "no wrong byte arrives");
  if (got != greeting) {
    throw std::system_error{std::make_error_code(std::errc::connection_aborted)};
  }
}

task<> greet(net::stream_socket& peer) {
  co_await peer.write_all(greeting);
  const std::string echoed = co_await receive_all(peer, greeting.size());
  expect_greeting(echoed);
}

task<> echo_back(net::tcp_stream peer) {
  co_await io::copy(peer, peer);
}

task<> connect_and_greet(net::endpoint server) {
  net::tcp_stream peer = co_await net::tcp_stream::connect(server);
  co_await greet(peer);
}

/// Tells when `serve` has got as far as accepting.
struct telling_listener {
  auto accept() {
    is_accepting->set();
    return inner.accept();
  }
  void close() { inner.close(); }

  net::tcp_listener inner;
  event* is_accepting;
};

task<> serve_to_the_end(telling_listener& listener, const bool& has_client_ended) {
  const event& is_accepting = *listener.is_accepting;
  task<> server = net::serve(std::move(listener), echo_back);
  outcome<> served = co_await attempt(std::move(server));
  verify(!is_accepting.is_set() || has_client_ended, "a server waits out a shortage");
  served.take();
}

task<> visit_once_open(net::endpoint server, event& is_accepting, bool& has_ended) {
  co_await is_accepting.wait();
  try {
    co_await connect_and_greet(server);
  } catch (...) {
    has_ended = true;
    throw;
  }
  has_ended = true;
}

task<> outlast_a_shortage() {
  event is_accepting;
  bool has_client_ended = false;
  telling_listener listener{net::tcp_listener::bind("127.0.0.1", 0), &is_accepting};
  task<> client = visit_once_open(listener.inner.local_endpoint(), is_accepting, has_client_ended);
  task<> server = serve_to_the_end(listener, has_client_ended);
  co_await race(std::move(server), std::move(client));
}

task<> exchange_datagrams() {
  auto server = net::udp_socket::bind("127.0.0.1", 0);
  net::udp_socket client = co_await net::udp_socket::connect(server.local_endpoint());
  std::string room(200, '\0');
  const auto both = co_await when_all(server.receive_from(room_in(room)), client.send(greeting));
  const net::datagram& asked = std::get<0>(both);
  verify(asked.text() == greeting, "a datagram arrives whole");
  co_await server.send_some(std::span{&asked, 1});
  std::array<net::datagram, 2> batch;
  const std::span<net::datagram> replies = co_await client.receive_some(batch, room_in(room));
  verify(replies.size() == 1 && replies[0].text() == greeting, "a batch has the reply");
}

task<> echo_a_line(net::unix_stream& peer) {
  io::buffered_reader input{peer};
  io::buffered_writer output{peer};
  const std::optional<std::string_view> line = co_await input.read_until("\n");
  co_await output.write_all(line.value_or(""));
  co_await output.shutdown_write();
}

task<> greet_and_finish(net::unix_stream& peer) {
  co_await greet(peer);
  peer.shutdown_write();
}

task<> relay_over_unix_sockets() {
  const std::string name = std::string{'\0'} + "whorl-faults-" + std::to_string(::getpid());
  auto listener = net::unix_listener::bind(name);
  auto ends = co_await when_all(net::unix_stream::connect(name), listener.accept());
  auto& [client, front] = ends;
  auto [back, server] = net::unix_stream::pair();
  co_await when_all(greet_and_finish(client), io::relay(front, back), echo_a_line(server));
}

task<> run_a_child() {
  const io::command cat{"cat"};
  const io::process_output said = co_await cat.run(greeting);
  verify(said.status.success() && said.output == greeting, "a child's output arrives whole");
}

task<> await_a_signal() {
  io::signal_set signals{SIGUSR1};
  task<int> waiting = signals.wait();
  const auto raise_later = []() -> task<> {
    co_await yield();
    ::raise(SIGUSR1);
  };
  const auto both = co_await when_all(std::move(waiting), raise_later());
  verify(std::get<0>(both) == SIGUSR1, "a signal arrives");
}

task<> use_files(const std::filesystem::path& folder) {
  const std::filesystem::path first = folder / "a";
  const std::filesystem::path second = folder / "b";
  co_await fs::write_file(first, greeting);
  co_await fs::copy_file(first, second);
  const fs::file copy = co_await fs::file::open(second, fs::open_mode::read_write);
  co_await copy.write_at(greeting.size(), std::as_bytes(std::span{greeting}));
  co_await copy.sync();
  std::string tail(greeting.size(), '\0');
  co_await copy.read_at(greeting.size(), room_in(tail));
  co_await copy.truncate(greeting.size());
  const std::string head = co_await fs::read_file(second);
  verify(head == greeting && tail == greeting, "a file holds what was written");
  const std::vector<fs::directory_entry> entries = co_await fs::list_directory(folder);
  verify(entries.size() == 2, "no temporary file is left");
}

/// Answers each query for an IPv4 address with 127.0.0.1.
task<> answer_queries(net::udp_socket& server) {
  using namespace std::string_view_literals;
  constexpr std::size_t header = 12;
  for (std::string room(512, '\0');;) {
    const net::datagram query = co_await server.receive_from(room_in(room));
    std::string reply{query.text().substr(0, query.text().find('\0', header) + 5)};
    const bool wants_ipv4 = reply.ends_with("\0\1\0\1"sv);
    reply.replace(2, header - 2, "\x81\x80\0\1\0\0\0\0\0\0"sv);
    if (wants_ipv4) {
      reply[7] = 1;
      reply += "\xc0\x0c\0\1\0\1\0\0\0\x3c\0\4\x7f\0\0\1"sv;
    }
    co_await server.send_to(reply, query.peer);
  }
}

task<> connect_by_name() {
  auto names = net::udp_socket::bind("127.0.0.1", 0);
  auto listener = net::tcp_listener::bind("127.0.0.1", 0);
  const net::resolver resolver{{.servers = {names.local_endpoint()}}};
  auto connecting = net::tcp_stream::connect("host.test", listener.port(), resolver);
  auto won = co_await race(std::move(connecting), answer_queries(names));
  verify(std::get<0>(won.values)->peer_endpoint() == listener.local_endpoint(),
         "a name leads to its address");
}

TEST_CASE("a server and its client give the right bytes or name the fault, and the server stays") {
  sweep(scenario{outlast_a_shortage},
        {no_memory, no_descriptor, no_buffers, short_transfer, interrupted, submit_again,
         submit_busy, submit_interrupted, short_submit},
        {no_watches, no_receive_block});
}

TEST_CASE("datagrams arrive whole, or the fault is named") {
  sweep(scenario{exchange_datagrams}, {no_memory, no_descriptor, no_buffers}, waiting_faults);
}

TEST_CASE("a relay between buffered Unix sockets gives the right bytes, or names the fault") {
  sweep(scenario{relay_over_unix_sockets}, {no_memory, no_descriptor, no_buffers, short_transfer},
        waiting_faults);
}

TEST_CASE("a child is run and reaped, with a pidfd or without, or the fault is named") {
  sweep(scenario{run_a_child}, {no_memory, no_descriptor, no_thread, no_pidfd, short_transfer},
        waiting_faults);
}

TEST_CASE("a signal arrives, or the fault is named") {
  sweep(scenario{await_a_signal}, {no_memory, no_descriptor}, {no_watches, interrupted});
}

TEST_CASE("files hold what was written or the fault is named, and no temporary one is left") {
  const scratch_folder folder;
  const scenario files{[&](runtime& rt) { rt.block_on(use_files(folder.path())); }};
  sweep(files, {no_memory, no_descriptor, no_thread, no_space, short_transfer}, waiting_faults);
}

TEST_CASE("a name is looked up and connected to, or the fault is named") {
  sweep(scenario{connect_by_name}, {no_memory, no_descriptor}, {no_watches, interrupted});
}

}  // namespace
}  // namespace whorl::test
