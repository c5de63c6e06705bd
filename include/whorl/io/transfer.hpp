#pragma once

// An operation on a descriptor, between its task and the driver.
//
// A descriptor has two lanes, for input and for output. Only the first operation of a lane is with
// a driver; its completion starts the next. An operation keeps the lane for as many requests as it
// needs, which is why a `write_all` is never interleaved. One that is still queued can be withdrawn
// at once; any other waits for its completion, which may yet bring a result.

#include <whorl/core/operation.hpp>
#include <whorl/sched/request.hpp>

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

namespace whorl::detail {

class dispatcher;
class open_file;

class transfer : public request {
 public:
  transfer(transfer&& unstarted) noexcept
      : request{static_cast<const io_call&>(unstarted)},
        holds_file_{std::exchange(unstarted.holds_file_, false)},
        file_{unstarted.file_} {}

 protected:
  /// Without a file, `call` must name the descriptor. With no file, or with an offset, the
  /// operation takes no lane. It holds the file from here on: its task may step aside before it
  /// begins, and another may close the descriptor meanwhile.
  transfer(open_file* file, const io_call& call) noexcept;
  ~transfer() {
    if (holds_file_) {
      let_go_of_file();
    }
  }

  /// Points the request at what lies inside the operation, which no longer moves. False if there is
  /// nothing to do.
  virtual bool prepare() noexcept { return true; }

  /// Called after each request that succeeds. True if it has prepared another.
  virtual bool go_on() noexcept { return false; }

  /// The descriptor's name, or whatever else an error should name.
  [[nodiscard]] virtual std::string subject() const;

  // As `begin` and `withdraw`.
  bool start(waiter& wait) noexcept;
  bool retract() noexcept;

  /// Ends the operation, and gives the sum of its requests' results.
  outcome<std::size_t> conclude() noexcept;
  outcome<> conclude_without_count() noexcept;

  [[nodiscard]] std::string_view activity() const noexcept;
  [[nodiscard]] std::size_t total() const noexcept { return total_; }

 private:
  friend class open_file;

  request* complete() noexcept final;
  void prefetch() const noexcept final;
  /// That of the task that waits.
  [[nodiscard]] dispatcher& home() const noexcept;
  void let_go_of_file() noexcept;
  failure explain() const noexcept;
  [[nodiscard]] bool takes_lane() const noexcept { return offset == current_position; }

  /// Guarded by the file's lock.
  bool is_queued_ = false;
  bool had_to_queue_ = false;
  bool holds_file_ = false;
  bool is_retracted_ = false;
  open_file* file_;
  waiter* waiter_ = nullptr;
  std::size_t total_ = 0;
};

/// A transfer that can be awaited. Override `finish`, and call `conclude` there.
template <class T>
class io_operation : public operation<T>, protected transfer {
 public:
  [[nodiscard]] std::string_view describe() const noexcept final { return activity(); }

 protected:
  io_operation(open_file* file, const io_call& call) noexcept : transfer{file, call} {}
  io_operation(io_operation&&) noexcept = default;
  ~io_operation() = default;

 private:
  bool begin() noexcept final { return start(*this); }
  bool withdraw() noexcept final { return retract(); }
};

}  // namespace whorl::detail
