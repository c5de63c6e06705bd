#include <whorl/net/tcp_listener.hpp>
#include <whorl/net/tcp_stream.hpp>
#include <whorl/testing.hpp>

namespace {

whorl::task<whorl::net::endpoint> address_of_a_client() {
  const auto listener = whorl::net::tcp_listener::bind("10.0.0.1", 7);
  const auto client = co_await whorl::net::tcp_stream::connect("10.0.0.1", 7);
  co_return client.local_endpoint();
}

}  // namespace

// The header and the library share two variables here, of which neither may have its own copy.
int main() {
  bool is_simulated = false;
  const whorl::net::endpoint client = whorl::testing::simulate(1, [&] {
    is_simulated = whorl::detail::is_simulated();
    return whorl::testing::on_host("10.0.0.2", address_of_a_client());
  });
  return is_simulated && client.address() == "10.0.0.2" ? 0 : 1;
}
