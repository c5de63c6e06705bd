#pragma once

#include <whorl/base/intrusive_list.hpp>
#include <whorl/sched/request.hpp>

namespace whorl::detail {

using request_list = intrusive_list<request>;

/// Requests that have their result, and are still to be completed.
class settled_requests {
 public:
  void add(request& done, int result) noexcept {
    done.result = result;
    done.progress = request::stage::settled;
    done.prefetch();
    list_.push_back(done);
  }

  [[nodiscard]] bool empty() const noexcept { return list_.empty(); }
  request* take() noexcept { return list_.pop_front(); }

 private:
  request_list list_;
};

}  // namespace whorl::detail
