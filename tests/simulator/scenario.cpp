#include "tests/simulator/scenario.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <cstdlib>

namespace tessera::simulator {

Scenario::Scenario(std::uint64_t its_seed) : seed(its_seed) {
  Random random(seed);
  ranks = seed % 4 == 0 ? 64 : 2 + random.below(11);
  ranks_per_node = random.pick({1, 3, 8, 64});
  shares_memory = random.one_in(2);
  options.eager_budget = random.pick<std::int64_t>({0, 8 << 10, 200 << 10, 48 << 20});
  if (random.one_in(2)) options.forced = random.pick({mpi::Protocol::eager, mpi::Protocol::get, mpi::Protocol::put});
  policy = {.spin_ns = random.one_in(8) ? 100 : 0, .yield_ns = random.pick({0, 0, 500}), .ranks_per_core = 1};

  limits.frame = random.pick<std::size_t>({TESSERA_FRAME_MIN, 5000, 16 << 10});
  limits.eager = random.pick<std::size_t>({0, 6000, 32 << 10});
  limits.smallest_piece = random.pick<std::size_t>({0, 1024});
  limits.capabilities = random.pick({0U, TESSERA_LINK_GET, TESSERA_LINK_PUT, TESSERA_LINK_GET | TESSERA_LINK_PUT});
  limits.blocking_get = random.pick<std::size_t>({0, 10'000});
  limits.nonblocking_get = 2 * limits.blocking_get;
  link_bytes = random.pick<std::size_t>({1, 300, 20'000, 1 << 20});
  latency_ns = random.pick({100, 3000, 200'000});
  has_send = random.one_in(2);
  defers_transfers = random.one_in(2);
  if (!defers_transfers && random.one_in(2)) limits.capabilities |= TESSERA_LINK_SHARED_MEMORY;
  denies_one_in = random.pick({0, 0, 4});

  deaths = random.one_in(3) ? std::min(1 + random.below(2), ranks - 1) : 0;
}

void Scenario::fail(std::string_view what) const {
  std::puts(fmt::format("seed {} fails: {}\n  {} ranks, {} to a node, {} dying. To repeat it: simulator {} 1", seed,
                        what, ranks, ranks_per_node, deaths, seed)
                .c_str());
  std::fflush(stdout);
  std::_Exit(1);
}

}  // namespace tessera::simulator
