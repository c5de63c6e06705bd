#include <whorl/io/child_process.hpp>

#include "io/running_process.hpp"
#include "io/system_failure.hpp"

#include <utility>

namespace whorl::io {

child_process& child_process::operator=(child_process other) noexcept {
  std::swap(process_, other.process_);
  std::swap(input_, other.input_);
  std::swap(output_, other.output_);
  std::swap(errors_, other.errors_);
  return *this;
}

child_process::~child_process() {
  if (process_) {
    process_->kill_and_reap();
  }
}

const std::shared_ptr<detail::running_process>& child_process::process() const {
  detail::expects(process_ != nullptr, "used a child_process that is moved from");
  return process_;
}

fallible<exit_status> child_process::wait() {
  return detail::running_process::wait(process());
}

fallible<exit_status> child_process::terminate() {
  return detail::running_process::terminate(process());
}

void child_process::signal(int number) {
  if (const std::error_code error = process()->signal(number)) {
    detail::failure_of(error, "signal", name()).raise();
  }
}

pid_t child_process::id() const {
  return process()->id();
}

const std::string& child_process::name() const {
  return process()->program();
}

}  // namespace whorl::io
