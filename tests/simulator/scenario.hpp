// All that a seed decides before a run starts.
#pragma once

#include <tessera/transport.h>

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include "mpi/engine/engine.hpp"

namespace tessera::simulator {

// SplitMix64. The standard's distributions differ between libraries, and a seed must mean the same everywhere.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t next() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
  }
  template <class Number>
  Number below(Number bound) {
    return static_cast<Number>(next() % static_cast<std::uint64_t>(bound));
  }
  bool one_in(int chances) { return chances > 0 && below(chances) == 0; }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

 private:
  std::uint64_t state_;
};

struct Scenario {
  explicit Scenario(std::uint64_t seed);

  // Says what went wrong and how to repeat it, and ends the process: ranks that are stuck cannot be unwound.
  [[noreturn]] void fail(std::string_view what) const;

  std::uint64_t seed;
  int ranks;
  int ranks_per_node;
  bool shares_memory;
  mpi::EngineOptions options;
  mpi::WaitPolicy policy;

  tessera_link_limits limits{};
  std::size_t link_bytes;  // on their way at once, after which a link is full
  std::int64_t latency_ns;
  bool has_send;
  bool defers_transfers;
  int denies_one_in;  // of gets, puts and registrations; 0 for none

  int deaths;
};

}  // namespace tessera::simulator
