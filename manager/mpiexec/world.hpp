#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "manager/mpiexec/launch/sections.hpp"
#include "manager/protocol/job_messages.hpp"
#include "manager/protocol/link.hpp"
#include "protocol/pmi_wire.hpp"

// mpiexec's picture of a job: its nodes, its worlds and their ranks.
namespace tessera::manager {

// A machine on which the job has an agent.
struct Node {
  int index = 0;
  std::string name;
  std::string addresses;
  bool is_this_machine = false;  // and its agent is mpiexec's child
  bool is_windows = false;
  bool has_staged_files = false;
  std::string manager_id;  // empty unless an smpd has started its agent
  int max_seconds = 0;     // for which that lets a job run; 0 is for ever
  int running_ranks = 0;
  std::unique_ptr<Link> link;  // null once lost

  void send(const ToAgent& message) const {
    if (link) link->send(frame_for_agent(message));
  }
};

// What the command line, or a spawn, asks for.
struct WorldRequest {
  std::vector<Section> sections;
  std::vector<Entry> first_entries;  // ranks can get these before their first fence
  std::optional<std::int32_t> spawner;
};

// The ranks that share one MPI_COMM_WORLD.
struct World {
  struct Rank {
    Node* node = nullptr;
    std::int32_t section = 0;
    bool takes_input = false;
    std::optional<int> status;
  };

  std::int32_t id = 0;
  std::int32_t first_process = 0;
  std::vector<Section> sections;
  std::vector<Entry> first_entries;
  std::vector<Rank> ranks;
  std::vector<Node*> nodes;  // those that have a rank

  bool has_started = false;
  // The process that waits to hear whether its spawn has succeeded.
  std::optional<std::int32_t> spawner;
  // Its spawn has failed, so how its ranks end is no failure of the job's.
  bool is_abandoned = false;

  std::set<const Node*> joined;               // those on which a rank has called MPI_Init
  std::optional<std::int32_t> left_unjoined;  // a rank that has ended without calling MPI_Init

  std::int32_t size() const { return static_cast<std::int32_t>(ranks.size()); }
  const Rank& at(std::int32_t rank) const { return ranks[static_cast<std::size_t>(rank)]; }
  const Command& command_of(std::int32_t rank) const {
    return sections[static_cast<std::size_t>(at(rank).section)].command;
  }
  void send(const ToAgent& message) const {
    for (const Node* node : nodes) node->send(message);
  }
};

// A rank of some world. Process numbers count through all worlds.
struct Process {
  World& world;
  std::int32_t rank;

  std::int32_t number() const { return world.first_process + rank; }
  Node& node() const { return *world.at(rank).node; }
};

// Worlds are added, and never moved or removed.
class Worlds {
 public:
  // The world before it has all its ranks.
  World& add(WorldRequest request);
  const std::deque<World>& all() const { return worlds_; }

  void start(World& world);
  // False if it had ended before.
  bool note_exit(const Process& process, int status);
  std::size_t running_ranks() const { return running_ranks_; }

  Process find(std::int32_t process);
  // Those that have been started there.
  std::vector<Process> processes_on(const Node& node);
  // For numbers that an agent has sent. Both throw ProtocolError unless they belong to its node.
  World& world_of(const Node& node, std::int32_t id);
  Process process_of(const Node& node, std::int32_t process);

  void tell_rank(std::int32_t process, const pmi::Message& message);

 private:
  std::deque<World> worlds_;
  std::size_t running_ranks_ = 0;
};

}  // namespace tessera::manager
