#include "stress/world.hpp"

#include <cstdio>
#include <cstdlib>

namespace whorl::stress {

void require(bool holds, const char* promise) noexcept {
  if (!holds) {
    std::fprintf(stderr, "broken promise: %s\n", promise);
    std::abort();
  }
}

error_book::~error_book() {
  for (std::int64_t number = 0; number < raised_.value(); ++number) {
    require(arrivals_[number].value() != 0, "no error vanishes");
  }
}

void error_book::raise() {
  const auto number = static_cast<std::size_t>(raised_.add());
  require(number < arrivals_.size(), "a program's errors fit in the book");
  throw planned_error{number};
}

void error_book::arrived(planned_error error) noexcept {
  require(arrivals_[error.number].add() == 0, "no error arrives twice");
}

// Other exceptions terminate the process here, which prints them.
void error_book::arrived(const std::exception_ptr& error) noexcept {
  try {
    std::rethrow_exception(error);
  } catch (const planned_error& planned) {
    arrived(planned);
  }
}

mailbox::~mailbox() {
  while (result<message> left = try_receive()) {
    (*left)->sign();
  }
}

world::~world() {
  require(pool.available() == permits, "no permit is lost or doubled");
  require(table.try_lock() && mutexes[0].try_lock() && mutexes[1].try_lock(), "no lock is lost");
  for (const guarded& data : behind_lock) {
    require(data.writes == data.expected_writes.value(), "a lock loses no write");
  }
}

}  // namespace whorl::stress
