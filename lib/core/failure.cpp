#include <whorl/core/failure.hpp>

#include <whorl/core/cancelled.hpp>

#include <cxxabi.h>

#include <cstddef>
#include <new>
#include <typeinfo>

namespace whorl {

struct failure::record {
  std::error_code code;
  std::string context;
  /// Made from the two above when it is first needed.
  std::exception_ptr thrown;
  std::shared_ptr<const error_handler> if_unread;

  /// Stands for any failure that there was no memory to describe. It is never written or freed.
  static record* out_of_memory() noexcept {
    // Not destroyed, since a runtime may be a static object too.
    alignas(record) static std::byte room[sizeof(record)];  // NOLINT(*-avoid-c-arrays)
    static auto* const only =
        ::new (room) record{{}, {}, std::make_exception_ptr(std::bad_alloc{}), {}};
    return only;
  }
};

failure failure::holding(std::error_code code, std::string context,
                         std::exception_ptr thrown) noexcept {
  auto* const made = new (std::nothrow) record{code, std::move(context), std::move(thrown), {}};
  return failure{
      reinterpret_cast<std::uintptr_t>(made != nullptr ? made : record::out_of_memory())};
}

failure::failure(std::error_code code, std::string context) noexcept
    : failure{holding(code, std::move(context), nullptr)} {}

failure failure::copying(std::error_code code, const char* context) noexcept {
  try {
    return holding(code, context, nullptr);
  } catch (const std::bad_alloc&) {
    return current_exception();
  }
}

failure failure::current_exception() noexcept {
  // Asking the ABI for the type saves a rethrow, which would double the cost of unwinding a task.
  const std::type_info* const type = abi::__cxa_current_exception_type();
  if (type != nullptr && *type == typeid(cancelled)) {
    return cancellation();
  }
  return holding({}, {}, std::current_exception());
}

failure::record* failure::read() const noexcept {
  auto* const held = reinterpret_cast<record*>(word_);  // NOLINT(performance-no-int-to-ptr)
  if (held != nullptr && held->if_unread) {
    held->if_unread = nullptr;
  }
  return held;
}

void failure::release(std::uintptr_t word) noexcept {
  auto* const held = reinterpret_cast<record*>(word);  // NOLINT(performance-no-int-to-ptr)
  if (held == record::out_of_memory()) {
    return;
  }
  if (const auto handler = std::move(held->if_unread)) {
    (*handler)(failure{word}.exception());
  } else {
    delete held;
  }
}

std::error_code failure::code() noexcept {
  const record* const held = read();
  if (held == nullptr) {
    return {};
  }
  if (!held->code && held->thrown) {
    try {
      std::rethrow_exception(held->thrown);
    } catch (const std::system_error& error) {
      return error.code();
    } catch (...) {
      return {};
    }
  }
  return held->code;
}

std::exception_ptr failure::exception() noexcept {
  record* const held = read();
  if (held == nullptr) {
    return std::make_exception_ptr(cancelled{});
  }
  if (!held->thrown) {
    try {
      held->thrown = std::make_exception_ptr(std::system_error{held->code, held->context});
    } catch (...) {
      held->thrown = std::current_exception();
    }
  }
  return held->thrown;
}

failure failure::share() noexcept {
  return is_cancellation() ? cancellation() : holding(read()->code, {}, exception());
}

void failure::report_if_unread(std::shared_ptr<const error_handler> handler) noexcept {
  record* const held = read();
  if (held == record::out_of_memory()) {
    (*handler)(held->thrown);
  } else if (held != nullptr) {
    held->if_unread = std::move(handler);
  }
}

}  // namespace whorl
