#pragma once

// What a descriptor's owner and its operations share. Each of them holds it, and the last to let go
// closes the descriptor: a queued ring entry looks up its number late, and would find a stranger's
// file there. One lock guards everything that changes.

#include <whorl/base/intrusive_list.hpp>
#include <whorl/base/spin_lock.hpp>
#include <whorl/core/frame_pool.hpp>
#include <whorl/io/descriptor.hpp>
#include <whorl/io/transfer.hpp>

#include <array>
#include <cstdint>
#include <mutex>
#include <string>
#include <utility>

namespace whorl::detail {

class open_file : public pooled {
 public:
  /// The result of a write that is refused because the one before was cut short. No call gives it.
  static constexpr int refused_write = -100'000;

  enum class admission : std::uint8_t { go_ahead, queued, refused };

  open_file(int fd, medium kind, std::string name, fd_closer closer) noexcept;
  open_file(const open_file&) = delete;
  open_file& operator=(const open_file&) = delete;
  ~open_file();

  [[nodiscard]] int fd() const noexcept { return fd_; }
  [[nodiscard]] medium kind() const noexcept { return kind_; }
  [[nodiscard]] const std::string& name() const noexcept { return name_; }

  /// Only before the first operation.
  void rename(std::string name) noexcept { name_ = std::move(name); }

  void hold() noexcept;

  /// Gives the operation a place in its lane. A refused one has its result set.
  admission admit(transfer& fresh) noexcept;

  /// False if the operation is not queued any more. Otherwise it loses its place and its hold.
  bool try_unqueue(transfer& unwanted) noexcept;

  /// Takes the first operation out of its lane, and gives the next, which must be submitted.
  transfer* pass_lane_on(transfer& done) noexcept;

  void let_go() noexcept;

  /// The owner's `let_go`, which also ends the operations in the lanes.
  void close() noexcept;

  std::size_t take_interrupted_write() noexcept;

 private:
  struct lane {
    transfer* first = nullptr;
    intrusive_list<transfer> queue;
  };

  lane& lane_of(const transfer& member) noexcept {
    return lanes_[is_output(member.action) ? 1 : 0];
  }

  /// Zero, or the result that an operation gets instead of a turn.
  [[nodiscard]] int refusal_of(const transfer& candidate) const noexcept;
  void learn_from(const transfer& done) noexcept;
  void give_lane(transfer& next) noexcept;
  void let_go(std::unique_lock<spin_lock>&& lock) noexcept;

  spin_lock lock_;
  medium kind_;
  bool is_closed_ = false;
  bool is_drained_ = false;
  /// The last read would have filled a small block.
  bool is_bulky_ = false;
  bool refuses_writes_ = false;
  int fd_;
  std::uint32_t holders_ = 1;
  std::uint64_t identity_;
  std::array<lane, 2> lanes_;
  std::size_t interrupted_write_ = 0;
  fd_closer closer_;
  std::string name_;
};

}  // namespace whorl::detail
