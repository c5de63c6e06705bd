#include <whorl/runtime/error_sink.hpp>

#include <cstdio>
#include <exception>
#include <utility>

namespace whorl::detail {
namespace {

void print_failure(const std::exception_ptr& error) noexcept {
  try {
    std::rethrow_exception(error);
  } catch (const std::exception& thrown) {
    std::fprintf(stderr, "whorl: unhandled error in a task: %s\n", thrown.what());
  } catch (...) {
    std::fputs("whorl: unhandled error in a task: not a std::exception\n", stderr);
  }
}

}  // namespace

error_sink make_error_sink(error_handler handler) {
  if (!handler) {
    return std::make_shared<const error_handler>(print_failure);
  }
  return std::make_shared<const error_handler>(
      [handler = std::move(handler)](const std::exception_ptr& error) noexcept {
        try {
          handler(error);
        } catch (...) {
          print_failure(std::current_exception());
        }
      });
}

}  // namespace whorl::detail
