// The engine's life, and the job that this process belongs to.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "mpi/engine/process.hpp"

namespace tessera {
class Settings;
}

namespace tessera::mpi {

class PmiClient;

struct Job {
  std::uint64_t id = 0;
  int rank = 0;
  int size = 1;
  int section = 0;        // MPI_APPNUM
  int universe_size = 1;  // MPI_UNIVERSE_SIZE
  bool was_spawned = false;
  int cores = 1;                  // that the job may use on this node
  bool is_crowded = false;        // this node's ranks outnumber its cores
  std::vector<int> node_of_rank;  // ranks with the same number share a node
  std::string node_name;

  ProcessName name_of(int world_rank) const { return process_name(id, world_rank); }
  ProcessName self() const { return name_of(rank); }
};

// Joins the job and opens the transports, unless that is done already. Only the world model waits for the other ranks.
// Throws Error.
enum class Model { world, sessions };
void start_engine(Model model);
// For MPI_Finalize, and collective over the job. Unless some rank has a session open, it completes all traffic and
// stops the engine, which may start again.
void finalize_engine(bool has_open_session);
// For the end of the process. It stops the engine, if that still runs, and leaves the manager.
void leave_job();
bool is_engine_running();
// Such a process has a copy of the engine, but no part in the job.
bool is_forked_child();

// These need a started engine.
const Job& job();
const Settings& settings();
PmiClient* manager();  // null in a process that no launcher started, and once the engine has stopped

// Ends the whole job with that exit status. Of all its ranks' messages, only the first is printed. At any time.
[[noreturn]] void abort_job(int status, std::string_view message);

// What becomes of a link that breaks or cannot be made. There is no caller to tell, so it ends the job.
[[noreturn]] void lose_peer(ProcessName name, std::string_view reason);

// For the tool interface.
struct Counters {
  std::uint64_t eager_sends = 0;
  std::uint64_t rendezvous_sends = 0;
  std::uint64_t bytes_sent = 0;
  std::uint64_t unexpected_messages = 0;
  std::uint64_t single_copies = 0;
  std::uint64_t sleeps = 0;
};
inline constinit Counters counters;

}  // namespace tessera::mpi
