#pragma once

// Who has work to spare, who is looking for some, and who is asleep.
//
// New work wakes a sleeper only if nobody is searching. In return, a searcher that gives up looks
// once more after it has said so, and the last one to find work wakes another if more is left. The
// looks go to the outside queue and to the workers that have made an *offer*, so their number does
// not grow with that of the workers. An offer stands until its worker runs dry.
//
// A producer changes a word and then reads `counts_`; a would-be sleeper changes `counts_` and then
// reads that word. All four are sequentially consistent, so one of the two sees the other. The word
// is the outside queue's count, or the producer's own `seat::offers_`, which orders its queues for
// the reader. So producers only read the line that they all share.
//
// The exception is a worker that finds `counts_` zero: all others are busy, and it saves the fence.
// Should that race with a worker that runs dry, searches and sleeps in the meantime, the job still
// runs, because the producer is awake.

#include <whorl/base/intrusive_list.hpp>
#include <whorl/base/spin_lock.hpp>
#include <whorl/sched/driver.hpp>

#include <array>
#include <atomic>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <mutex>

namespace whorl::detail {

class idle_workers {
 public:
  static constexpr std::size_t most_seats = 2048;

  /// One worker's part in this.
  class alignas(cache_line) seat : public list_node {
   public:
    seat(std::size_t number, driver& bed) noexcept : number_{number}, bed_{&bed} {}

    /// Comes before a last look at this worker, and shows the caller all that it has offered.
    void catch_up() const noexcept { static_cast<void>(offers_.load()); }

   private:
    friend class idle_workers;

    std::size_t number_;
    driver* bed_;
    std::atomic<std::uint32_t> offers_{0};
    /// Written under the mutex.
    std::atomic<bool> is_asleep_{false};
  };

  explicit idle_workers(std::size_t seats) noexcept;

  /// Whether new work calls for `notify`.
  [[nodiscard]] bool needs_notifying() const noexcept {
    const std::uint64_t counts = counts_.load();
    return counts != 0 && searchers(counts) == 0;
  }

  /// Wakes a sleeper, unless somebody is searching.
  void notify() noexcept {
    if (needs_notifying()) {
      wake_one();
    }
  }

  /// Called after queueing work that others could take, by that worker or else by the monitor.
  void offer(seat& busy) noexcept {
    if (!has_offer(busy)) [[unlikely]] {
      offering_[busy.number_ / word_bits].fetch_or(bit_of(busy));
    }
    if (counts_.load() != 0) {
      busy.offers_.fetch_add(1);
      notify();
    }
  }

  /// Called by a worker that has nothing left.
  void withdraw_offer(const seat& dry) noexcept;

  [[nodiscard]] bool has_offer(const seat& any) const noexcept {
    return (offering_[any.number_ / word_bits].load() & bit_of(any)) != 0;
  }

  /// Whether `holds` for the number of any seat with an offer. It goes round from `first`.
  bool any_offer(std::size_t first, std::predicate<std::size_t> auto holds) const {
    const auto any_between = [&](std::size_t from, std::size_t to) {
      while ((from = next_offer(from)) < to && !holds(from)) {
        ++from;
      }
      return from < to;
    };
    return any_between(first, most_seats) || any_between(0, first);
  }

  void begin_search() noexcept { counts_.fetch_add(one_searcher); }

  /// Draws lots, so that about as many searchers look as there are offers to look at.
  [[nodiscard]] bool may_look() const noexcept;

  /// True if nobody is searching any more.
  bool end_search() noexcept { return searchers(counts_.fetch_sub(one_searcher)) == 1; }

  /// Turns a searcher into a sleeper. It must look for work once more before it waits.
  void begin_sleep(seat& tired) noexcept;

  /// Turns a sleeper into a searcher, if a notification has not done so already.
  void end_sleep(seat& rested) noexcept;

  [[nodiscard]] std::size_t sleeping() const noexcept { return counts_.load() / one_sleeper; }

 private:
  static constexpr std::size_t word_bits = 64;
  static constexpr std::uint64_t one_searcher = 1;
  static constexpr std::uint64_t one_sleeper = std::uint64_t{1} << 32U;

  static constexpr std::uint64_t searchers(std::uint64_t counts) { return counts % one_sleeper; }
  static std::uint64_t bit_of(const seat& any) noexcept {
    return std::uint64_t{1} << (any.number_ % word_bits);
  }

  /// The first from `number` on, or else `most_seats`.
  [[nodiscard]] std::size_t next_offer(std::size_t number) const noexcept;
  void wake_one() noexcept;
  void rouse(seat& sleeper) noexcept;

  alignas(cache_line) std::atomic<std::uint64_t> counts_{0};
  std::size_t words_in_use_;
  /// A bit for each seat. The first few hundred share the line of `counts_`.
  std::array<std::atomic<std::uint64_t>, most_seats / word_bits> offering_{};

  alignas(cache_line) std::mutex mutex_;
  /// The last to sleep comes first: its caches are the warmest.
  intrusive_list<seat> sleepers_;
};

}  // namespace whorl::detail
