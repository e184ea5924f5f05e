// simulator FIRST_SEED COUNT
#include <fmt/format.h>

#include <cstdio>

#include "support/text.hpp"
#include "tests/simulator/simulation.hpp"

int main(int argc, char** argv) {
  using namespace tessera::simulator;
  const auto first = argc == 3 ? tessera::parse_integer(argv[1]) : std::nullopt;
  const auto count = argc == 3 ? tessera::parse_integer(argv[2]) : std::nullopt;
  if (!first || !count) {
    std::fputs("usage: simulator FIRST_SEED COUNT\n", stderr);
    return 2;
  }
  constexpr int kSeedsPerRepeat = 15;
  Outcome total{};
  for (std::int64_t seed = *first; seed < *first + *count; ++seed) {
    const Scenario scenario(static_cast<std::uint64_t>(seed));
    const Outcome outcome = simulate(scenario);
    if (seed % kSeedsPerRepeat == 0 && simulate(scenario).history != outcome.history) {
      scenario.fail("a second run has gone another way");
    }
    total = {total.history ^ outcome.history, total.events + outcome.events,
             total.failed_operations + outcome.failed_operations};
  }
  std::puts(fmt::format("{} seeds pass: {} events, {} operations failed by a death, history {:016x}", *count,
                        total.events, total.failed_operations, total.history)
                .c_str());
}
