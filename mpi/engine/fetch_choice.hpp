// A receiver can read a large message from its sender's memory, or ask for it in frames. A read copies once, but the
// system must pin every page; frames are copied twice, but side by side. Either can take twice the time of the other,
// depending on the processor, the pages and the size. So the faster is found by timing.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "mpi/engine/pace.hpp"

namespace tessera::mpi {

enum class Fetch : std::uint8_t { read, ask };

// For one sender's messages of about one size. The faster way leads, and the other gets a trial ever more rarely.
class FetchChoice {
 public:
  Fetch next();
  Pace& pace(Fetch way) { return paces_[static_cast<std::size_t>(way)]; }

 private:
  // Several, because the first finds the caches arranged for the other way.
  static constexpr int kTrialTurns = 2;
  static constexpr int kShortestLead = 4;
  static constexpr int kLongestLead = 256;

  std::array<Pace, 2> paces_;
  int lead_turns_ = kShortestLead;
  int turn_ = 0;
  Fetch leader_ = Fetch::read;
};

// One for each doubling of the size.
class FetchChoices {
 public:
  FetchChoice& for_size(std::size_t bytes);

 private:
  std::array<FetchChoice, 9> choices_;
};

}  // namespace tessera::mpi
