#pragma once

// The driver of a simulation. A request is tried when it is submitted, and again whenever its
// socket has been stirred: by a packet, by the peer's reading, or by a cancel.

#include <whorl/sched/driver.hpp>

#include "testing/virtual_network.hpp"
#include "testing/virtual_sockets.hpp"

#include <cstddef>
#include <map>
#include <memory>

namespace whorl::detail {

class virtual_driver final : public driver {
 public:
  virtual_driver(virtual_sockets& sockets, virtual_network& network) noexcept
      : sockets_{&sockets}, network_{&network} {}

  void poll(std::size_t unserved) noexcept override;
  void submit(request& fresh) noexcept override;
  void cancel(request& unwanted) noexcept override { network_->stir(unwanted.fd); }
  [[nodiscard]] std::size_t in_flight() const noexcept override { return waiting_.size(); }
  [[nodiscard]] bool does_files() const noexcept override { return false; }

  // A simulation has one thread, which never sleeps and outlasts its requests.
  void wait(clock::time_point /*deadline*/) noexcept override { poll(0); }
  void relieve() noexcept override { poll(0); }
  void interrupt() noexcept override {}
  void post(request& fresh) noexcept override { submit(fresh); }
  void hand_over(driver& heir) noexcept override;
  [[nodiscard]] std::unique_ptr<driver> make_sibling() const override;

 private:
  /// Gives the request to submit next, or null.
  request* try_to_complete(request& entered) noexcept;

  virtual_sockets* sockets_;
  virtual_network* network_;
  std::multimap<int, request*> waiting_;
};

}  // namespace whorl::detail
