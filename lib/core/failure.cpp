#include <whorl/core/failure.hpp>

#include <whorl/core/cancelled.hpp>
#include <whorl/core/frame_pool.hpp>

#include <cxxabi.h>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <new>
#include <typeinfo>

namespace whorl {

/// The text of the context follows the record, in the same block.
struct failure::record {
  char* context() noexcept { return reinterpret_cast<char*>(this + 1); }

  std::error_code code;
  std::size_t context_size;
  /// Made from the code and the context when it is first needed.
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

failure failure::holding(std::error_code code, std::string_view context,
                         std::exception_ptr thrown) noexcept {
  record* made = nullptr;
  try {
    made = ::new (detail::frame_pool::allocate(sizeof(record) + context.size()))
        record{code, context.size(), std::move(thrown), {}};
    std::ranges::copy(context, made->context());
  } catch (const std::bad_alloc&) {
    made = record::out_of_memory();
  }
  return failure{reinterpret_cast<std::uintptr_t>(made)};
}

failure::failure(std::error_code code, std::string_view context) noexcept
    : failure{holding(code, context, nullptr)} {}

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
    const std::size_t size = sizeof(record) + held->context_size;
    std::destroy_at(held);
    detail::frame_pool::deallocate(held, size);
  }
}

std::error_code failure::code() noexcept {
  record* const held = read();
  if (held == nullptr) {
    return {};
  }
  if (!held->code && held->thrown) {
    try {
      std::rethrow_exception(held->thrown);
    } catch (const std::system_error& error) {
      held->code = error.code();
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
      held->thrown = std::make_exception_ptr(
          std::system_error{held->code, std::string{held->context(), held->context_size}});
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
