// How two groups that share no communicator talk: in rounds, through one leader on each side.
#pragma once

#include <exception>
#include <functional>
#include <optional>
#include <string>

#include "mpi/base/error.hpp"
#include "mpi/services/communicators/oob_channel.hpp"

namespace tessera::mpi {

// Only the leader runs `work`. All members get its result, or throw the Error that it threw.
std::string run_at_leader(Communicator& comm, int leader, const std::function<std::string()>& work);

struct OtherLeader {
  std::function<OobChannel()> reach;  // only the leader calls it
  // If not, it waits at a port for whoever comes, and need not hear of a group that fails before it has come.
  bool expects_this_group = false;
};

// The other group may never hear of a process that this one loses. So whatever happens, the leaders swap one message
// in each round, up to the first in which one of them reports a failure. That also leaves none behind for a later call.
class LeaderExchange {
 public:
  using Step = std::function<std::string()>;

  LeaderExchange(Communicator& local, int leader, OtherLeader other)
      : local_(local), leader_(leader), other_(std::move(other)) {}

  // All members run `step`. The leader sends what it gives, and all get what the other leader has sent.
  std::string round(const Step& step);
  // After the last round. A leader that could not pass an answer on to its group fails here, or in the next round.
  void finish() const;

 private:
  std::string lead_round(const Step& step);

  Communicator& local_;
  int leader_;
  OtherLeader other_;
  std::optional<OobChannel> channel_;
  std::exception_ptr failure_;
};

// Stands for the first round, at the leader of a group that has failed before it.
void tell_other_leader(const OobChannel& channel, const Error& failure);

}  // namespace tessera::mpi
