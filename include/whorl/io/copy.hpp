#pragma once

#include <whorl/base/clock.hpp>
#include <whorl/io/buffered_reader.hpp>
#include <whorl/io/byte_sink.hpp>

#include <concepts>
#include <cstdint>

namespace whorl {
namespace io {

/// How many bytes a `relay` has passed each way.
struct relay_totals {
  std::uint64_t first_to_second = 0;  ///< Written to the second stream.
  std::uint64_t second_to_first = 0;  ///< Written to the first.
};

}  // namespace io

namespace detail {

/// The source itself if it has a buffer, and otherwise a reader that borrows it.
template <class Source>
using buffered_t = std::conditional_t<std::derived_from<Source, buffered_input>, Source&,
                                      io::buffered_reader<Source&>>;

struct relay_end {
  buffered_input& input;
  byte_sink& output;
};

fallible<std::uint64_t> copy_to_end(buffered_input& from, byte_sink& to);
fallible<io::relay_totals> relay_between(relay_end first, relay_end second,
                                         clock::duration idle_timeout);

}  // namespace detail

namespace io {

/// Writes to `to` all that `from` gives until its end, and gives the count. It neither flushes nor
/// shuts down `to`. Throws what either stream throws.
///
/// If it fails or is cancelled, bytes may have been read and not written. They are kept if `from`
/// is a `buffered_reader`, so that another `copy` carries on exactly where this one stopped.
template <readable_stream Source, writable_stream Sink>
fallible<std::uint64_t> copy(Source& from, Sink& to) {
  detail::buffered_t<Source> input{from};
  detail::sink_of<Sink&> output{to};
  co_return co_await whorl::attempt(detail::copy_to_end(input, output));
}

/// Copies both ways until both have ended. The end of one stream is passed on to the other with
/// `shutdown_write`, and the opposite way stays open.
///
/// Throws `system_error(timed_out)` once no read or write has ended for `idle_timeout`, and
/// otherwise the first error of either stream. A failed read, or a lack of memory, ends the relay
/// at once. After a failed write, what that peer had already sent is delivered first. Cancelling it
/// drops what is on its way.
template <stream First, stream Second>
fallible<relay_totals> relay(First& first, Second& second,
                             clock::duration idle_timeout = clock::duration::max()) {
  buffered_reader<First&> from_first{first};
  buffered_reader<Second&> from_second{second};
  detail::sink_of<First&> to_first{first};
  detail::sink_of<Second&> to_second{second};
  const detail::relay_end one{from_first, to_first};
  const detail::relay_end other{from_second, to_second};
  co_return co_await whorl::attempt(detail::relay_between(one, other, idle_timeout));
}

}  // namespace io
}  // namespace whorl
