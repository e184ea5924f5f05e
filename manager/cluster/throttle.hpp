#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <string>

#include "manager/cluster/channel.hpp"

namespace tessera::manager {

// Slows guessing. Attempts under one key take turns, and each failure makes the next turn come later, so that making
// many at once gains nothing. Where nothing has failed, an attempt waits only for the one before it.
class Throttle {
  using Clock = std::chrono::steady_clock;

  struct Record {
    bool taken = false;
    Clock::duration penalty{};
    Clock::time_point free_at{};
  };

 public:
  static constexpr std::chrono::milliseconds kFirstPenalty{125};
  static constexpr std::chrono::milliseconds kLongestPenalty{2000};

  // Counts as a failure unless it is passed.
  class Turn {
   public:
    Turn() = default;
    explicit Turn(std::shared_ptr<Record> record) : record_(std::move(record)) { record_->taken = true; }
    Turn(Turn&&) = default;
    Turn& operator=(Turn other) noexcept {
      record_.swap(other.record_);
      return *this;
    }
    ~Turn();

    explicit operator bool() const { return record_ != nullptr; }
    void pass();

   private:
    std::shared_ptr<Record> record_;
  };

  // Throws if the channel is closed meanwhile, as its deadline does.
  Task<Turn> take_turn(std::string key, const Channel& channel);
  // Until the last failure's penalty is over.
  double seconds_to_wait(const std::string& key) const;

 private:
  std::shared_ptr<Record> record_for(const std::string& key);

  std::map<std::string, std::shared_ptr<Record>> records_;
};

}  // namespace tessera::manager
