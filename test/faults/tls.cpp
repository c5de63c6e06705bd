#include "faults/sweep.hpp"
#include "tls/authority.hpp"

namespace whorl::test {
namespace {

constexpr std::string_view secret = "words that only the two ends may read";

task<> tell_secret(io::memory_stream transport, const tls::client_context& context) {
  tls::stream server = co_await tls::connect(std::move(transport), "a.test", context);
  co_await server.write_all(secret);
  co_await server.close();
}

task<> hear_secret(io::memory_stream transport, const tls::server_context& context) {
  tls::stream client = co_await tls::accept(std::move(transport), context);
  const std::string heard = co_await read_to_end(client);
  verify(heard == secret, "a stream that ends cleanly is whole");
  co_await client.close();
}

TEST_CASE("a TLS conversation is whole, or the lack of memory is named") {
  const authority issuer;
  const tls::client_context wants{{.trusted = issuer.root()}};
  const tls::server_context offers{{.identities = {issuer.issue("DNS:a.test").identity()}}};
  const scenario talk{[&](runtime& rt) {
    auto [near, far] = io::memory_stream::pair();
    rt.block_on(when_all(tell_secret(std::move(near), wants), hear_secret(std::move(far), offers)));
  }};
  sweep(talk, {no_memory});
}

}  // namespace
}  // namespace whorl::test
