// A whole job in one process, for running the library's own algorithms on any number and layout of ranks.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <random>
#include <unordered_map>
#include <vector>

#include "mpi/services/collectives/team.hpp"

namespace tessera::testing {

// No send completes before its receive is posted, and matched messages arrive in a random order.
class Simulation {
 public:
  explicit Simulation(std::vector<int> node_of_rank, unsigned seed = 1);
  static std::vector<int> a_node_each(int ranks);

  // Runs the task of every rank to its end. Throws if one fails, if they deadlock, or if a message is left over.
  void run(const std::function<mpi::Task(const mpi::coll::Team&)>& start);

  // What the runs so far took. `worked` is not counted.
  mpi::coll::Cost cost() const;
  // Of the messages between nodes, how many did not go from one leader to another.
  int strays() const { return strays_; }

 private:
  struct End {
    mpi::Ref<mpi::Signal> done;
    mpi::Buffer data;
    int rank;
    int depth;
  };
  struct Match {
    End send;
    End receive;
  };
  // The ends of one direction that wait for their counterparts.
  struct Channel {
    std::vector<End> waiting;
    bool holds_sends = false;
  };
  struct Tally {
    double messages = 0;
    double bytes = 0;
  };

  struct Rank final : mpi::coll::Messenger {
    mpi::Ref<mpi::Request> send(int to, int tag, const mpi::Buffer& data, mpi::SendMode mode) override;
    mpi::Ref<mpi::Request> receive(int from, int tag, const mpi::Buffer& data) override;

    Simulation* simulation = nullptr;
    int rank = 0;
    int depth = 0;
    Tally sent;
    Tally received;
  };

  mpi::Ref<mpi::Request> offer(int from, int to, bool is_send, const mpi::Buffer& data);
  void deliver(const Match& match);

  mpi::Ref<const mpi::coll::NodeMap> nodes_;
  std::deque<Rank> ranks_;
  std::unordered_map<std::uint64_t, Channel> channels_;
  std::vector<Match> matches_;
  std::minstd_rand random_;
  int strays_ = 0;
};

}  // namespace tessera::testing
