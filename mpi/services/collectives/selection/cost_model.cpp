#include "mpi/services/collectives/selection/cost_model.hpp"

#include <bit>

namespace tessera::mpi::coll {
namespace {

// In nanoseconds. They are constants, since all ranks must come to the same choice.
struct Prices {
  double round;
  double message;
  double byte;
};
constexpr Prices kMemory{300, 100, 0.08};
constexpr Prices kNetwork{20'000, 3'000, 0.8};  // TCP on 10 Gbit/s Ethernet
constexpr double kWorkedByte = 0.06;

double log_up(int ranks) { return std::bit_width(static_cast<unsigned>(ranks - 1)); }
double log_down(int ranks) { return std::bit_width(static_cast<unsigned>(ranks)) - 1; }

// Reductions first pair off ranks, unless their number is a power of two.
double pairing(int ranks) { return log_up(ranks) - log_down(ranks); }
// The part of a vector that a rank gives away while halving.
double given_away(int ranks) { return 1 - 1.0 / std::bit_floor(static_cast<unsigned>(ranks)); }

Cost cost_of_reduce_scatter_and_gather(int ranks, double bytes) {
  const double steps = 2 * log_down(ranks) + pairing(ranks);
  return {steps, steps, (2 * given_away(ranks) + pairing(ranks)) * bytes, (given_away(ranks) + pairing(ranks)) * bytes};
}

}  // namespace

double Cost::nanoseconds(Medium medium) const {
  const Prices& prices = medium == Medium::memory ? kMemory : kNetwork;
  return rounds * prices.round + messages * prices.message + bytes * prices.byte + worked * kWorkedByte;
}

Cost cost_of_dissemination(int ranks, double /*bytes*/) { return {log_up(ranks), log_up(ranks)}; }

Cost cost_of_binomial_bcast(int ranks, double bytes) { return {log_down(ranks), log_up(ranks), log_up(ranks) * bytes}; }

Cost cost_of_scatter_allgather_bcast(int ranks, double bytes) {
  return {log_down(ranks) + log_up(ranks), 3 * log_up(ranks), 2 * bytes * (ranks - 1) / ranks};
}

Cost cost_of_linear_gather(int ranks, double bytes) { return {1, ranks - 1.0, (ranks - 1) * bytes}; }

Cost cost_of_binomial_gather(int ranks, double bytes) {
  return {log_down(ranks), log_up(ranks), (ranks - 1) * bytes, ranks * bytes};
}

Cost cost_of_ring_allgather(int ranks, double bytes) { return {ranks - 1.0, ranks - 1.0, (ranks - 1) * bytes}; }

Cost cost_of_bruck_allgather(int ranks, double bytes) {
  return {log_up(ranks), log_up(ranks), (ranks - 1) * bytes, ranks * bytes};
}

Cost cost_of_linear_alltoall(int ranks, double bytes) {
  const int batches = (ranks + kPeersAtOnce - 1) / kPeersAtOnce;
  return {static_cast<double>(batches), ranks - 1.0, (ranks - 1) * bytes};
}

Cost cost_of_bruck_alltoall(int ranks, double bytes) {
  const double relayed = log_up(ranks) * ranks / 2 * bytes;
  return {log_up(ranks), log_up(ranks), relayed, 2 * relayed + 2 * ranks * bytes};
}

Cost cost_of_binomial_reduce(int ranks, double bytes) {
  const double steps = log_up(ranks);
  return {steps, steps, steps * bytes, steps * bytes};
}

// Unlike a tree's root, this one also has to copy data out.
Cost cost_of_rabenseifner_reduce(int ranks, double bytes) {
  Cost cost = cost_of_reduce_scatter_and_gather(ranks, bytes);
  cost.worked += given_away(ranks) * bytes;
  return cost;
}

Cost cost_of_recursive_doubling_allreduce(int ranks, double bytes) {
  Cost cost = cost_of_binomial_reduce(ranks, bytes);
  cost.rounds += pairing(ranks);
  return cost;
}

Cost cost_of_rabenseifner_allreduce(int ranks, double bytes) {
  Cost cost = cost_of_reduce_scatter_and_gather(ranks, bytes);
  cost.rounds += pairing(ranks);
  return cost;
}

Cost cost_of_recursive_halving_reduce_scatter(int ranks, double bytes) {
  const double moved = (1 + pairing(ranks)) * bytes;
  return {log_up(ranks) + pairing(ranks), log_up(ranks), moved, moved + bytes};
}

Cost cost_of_recursive_doubling_scan(int ranks, double bytes) { return cost_of_binomial_reduce(ranks, bytes); }

}  // namespace tessera::mpi::coll
