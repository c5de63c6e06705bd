#include <whorl/core/as_result.hpp>
#include <whorl/sched/blocking.hpp>
#include <whorl/scope/race.hpp>
#include <whorl/scope/when_all.hpp>
#include <whorl/sync/oneshot.hpp>
#include <whorl/sync/select.hpp>

#include "stress/plan.hpp"

#include <array>
#include <memory>
#include <optional>

namespace whorl::stress {
namespace {

constexpr std::size_t most_senders = 4;

/// A message that its sender signs for, unless a channel takes it.
class outgoing {
 public:
  outgoing(std::size_t sender, std::size_t number)
      : held_{std::make_unique<letter>(sender, number)} {}
  ~outgoing() {
    if (held_) {
      held_->sign();
    }
  }

  [[nodiscard]] bool is_sent() const noexcept { return !held_; }

  task<> send(mailbox& box) {
    outcome<> ended = co_await attempt(box.send(std::move(held_)));
    require(ended.has_value() == is_sent(), "a send takes effect if it returns, and only then");
    std::move(ended).take();
  }

  /// Tries one of the ways that may fail to send it.
  task<> offer(dice& chance, mailbox& box) {
    operations_run.add();
    bool says_sent = false;
    if (chance.one_in(3)) {
      says_sent = box.try_send(std::move(held_)).has_value();
    } else if (chance.one_in(2)) {
      says_sent = co_await within_a_moment(chance, send(box));
    } else {
      const auto chosen = co_await select(box.send(std::move(held_)), sleep_for(chance.moment()));
      says_sent = chosen.index() == 0;
    }
    require(says_sent == is_sent(), "a sender learns whether its message went");
  }

 private:
  message held_;
};

/// Senders, two channels, and receivers that each read both.
struct pipeline {
  pipeline(std::size_t first_room, std::size_t second_room)
      : boxes{mailbox{first_room}, mailbox{second_room}} {}

  std::array<mailbox, 2> boxes;
  tally in_transit;
};

class receiver {
 public:
  explicit receiver(pipeline& line) noexcept : line_{&line} {}

  task<> run(dice& chance) {
    while (is_open_[0] || is_open_[1]) {
      operations_run.add();
      const std::size_t side = chance.below(2);
      switch (chance.below(8)) {
        case 0:
          co_await within_a_moment(chance, receive(side));
          break;
        case 1:
          co_await within_a_moment(chance, receive_batch(side));
          break;
        case 2:
          co_await race_both();
          break;
        default:
          co_await select_either();
      }
    }
  }

  task<> drain(std::size_t side) {
    while (is_open_[side]) {
      operations_run.add();
      co_await receive(side);
    }
  }

 private:
  task<> receive(std::size_t side) {
    std::optional<message> got = co_await line_->boxes[side].receive();
    take(side, got);
  }

  task<> receive_batch(std::size_t side) {
    const std::vector<message> batch = co_await line_->boxes[side].receive_batch(3);
    for (const message& got : batch) {
      sign(side, *got);
    }
  }

  task<> select_either() {
    auto chosen = co_await select(line_->boxes[0].receive(), line_->boxes[1].receive());
    take(chosen.index(), chosen.index() == 0 ? std::get<0>(chosen) : std::get<1>(chosen));
  }

  task<> race_both() {
    auto won = co_await race(line_->boxes[0].receive(), line_->boxes[1].receive());
    if (auto& first = std::get<0>(won.values)) {
      take(0, *first);
    }
    if (auto& second = std::get<1>(won.values)) {
      take(1, *second);
    }
  }

  void take(std::size_t side, const std::optional<message>& got) {
    if (got) {
      sign(side, **got);
    } else {
      is_open_[side] = false;
    }
  }

  void sign(std::size_t side, letter& got) {
    got.sign();
    line_->in_transit.add(-1);
    require(std::exchange(newest_[side][got.sender], got.number) < got.number,
            "a channel keeps a sender's order");
  }

  pipeline* line_;
  std::array<bool, 2> is_open_{true, true};
  std::array<std::array<std::size_t, most_senders>, 2> newest_{};
};

task<> send_many(plan self, pipeline& line, std::size_t sender) {
  tasks_run.add();
  const bool is_plain = self.one_in(2);
  const std::size_t count = self.below(is_plain ? 48 : 12);
  for (std::size_t number = 1; number <= count; ++number) {
    outgoing next{sender, number};
    mailbox& box = line.boxes[self.below(2)];
    if (!is_plain) {
      co_await next.offer(self, box);
    }
    if (!next.is_sent()) {
      operations_run.add();
      co_await next.send(box);
    }
    line.in_transit.add();
  }
}

task<> send_all(plan& self, pipeline& line, std::size_t senders) {
  const auto make = [&](std::size_t sender) { return send_many(self.part(sender), line, sender); };
  co_await when_all(senders, make);
  line.boxes[0].close();
  line.boxes[1].close();
}

task<> receive_many(plan self, pipeline& line) {
  tasks_run.add();
  receiver reader{line};
  if (self.one_in(2)) {
    co_await reader.run(self);
  } else {
    co_await when_all(reader.drain(0), reader.drain(1));
  }
}

task<> collect_post(mailbox& post) {
  const std::optional<message> got = co_await post.receive();
  (*got)->sign();
}

task<> give_reply(plan self, oneshot_sender<receipt> sender, receipt reply) {
  const auto send = [&] { static_cast<void>(sender.send(reply)); };
  co_await dawdle(self);
  if (self.one_in(2)) {
    co_await blocking(send);
  } else if (!self.one_in(4)) {
    send();
  }
}

task<> take_reply(plan self, oneshot_receiver<receipt> receiver, receipt expected) {
  co_await dawdle(self);
  if (!self.one_in(3)) {
    const result<receipt> got = co_await as_result(receiver.receive());
    require(got ? *got == expected : got.error() == std::errc::broken_pipe, "a reply arrives");
  }
}

}  // namespace

task<> run_pipeline(plan& self) {
  constexpr std::array<std::size_t, 5> rooms{0, 0, 1, 2, unbounded};
  pipeline line{self.one_of(rooms), self.one_of(rooms)};
  perhaps_bias(self, [&] { return line.boxes[0].size(); });
  const std::size_t senders = 1 + self.below(most_senders);
  const std::size_t receivers = 1 + self.below(3);
  const auto make = [&](std::size_t index) {
    return index == 0 ? send_all(self, line, senders)
                      : receive_many(self.part(most_senders + index), line);
  };
  co_await when_all(1 + receivers, make);
  require(line.in_transit.value() == 0, "receivers drain a closed channel");
}

task<> use_post(plan& self) {
  for (std::size_t rounds = self.below(6); rounds != 0; --rounds) {
    if (self.one_in(2)) {
      outgoing next{0, 0};
      co_await next.offer(self, self.shared().post);
    } else {
      co_await within_a_moment(self, collect_post(self.shared().post));
    }
  }
}

task<> pass_reply(plan& self) {
  operations_run.add();
  oneshot<receipt> ends;
  co_await when_all(take_reply(self.part(0), std::move(ends.receiver), self.seed()),
                    give_reply(self.part(1), std::move(ends.sender), self.seed()));
}

}  // namespace whorl::stress
