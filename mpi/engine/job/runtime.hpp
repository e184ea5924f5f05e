// This process's own engine: how it joins its job, with which settings, and how it leaves.
#pragma once

#include <string_view>
#include <vector>

#include "mpi/engine/engine.hpp"

namespace tessera {
class Settings;
struct Override;
}  // namespace tessera

namespace tessera::mpi {

class PmiClient;

// The diagnostics' part in the engine's life.
class Monitor {
 public:
  // The job is known, and no message has moved yet. Returns whether sends may be buffered.
  virtual bool engine_starts() = 0;
  // The last frame has been sent.
  virtual void engine_stops() = 0;

 protected:
  ~Monitor() = default;
};

// Joins the job and opens the transports, unless that is done already. Only the world model waits for the other ranks.
// Throws Error.
enum class Model { world, sessions };
void start_engine(Model model, Membership& membership, Monitor& monitor);
// Both return when those ranks have started their engines. Messages move meanwhile.
void await_job();
void await_process(ProcessName name);
// For MPI_Finalize, and collective over the job. Unless some rank has a session open, it completes all traffic and
// stops the engine, which may start again.
void finalize_engine(bool has_open_session);
// For the end of the process. It stops the engine, if that still runs, and leaves the manager.
void leave_job();
bool is_engine_running();
// Such a process has a copy of the engine, but no part in the job.
bool is_forked_child();

// These need a started engine.
const Settings& settings();
PmiClient* manager();  // null in a process that no launcher started, and once the engine has stopped

// Settings that the program has changed through the tool interface. They beat every other source when the engine
// starts.
std::vector<Override>& program_overrides();
// Makes a running engine wait as these settings say.
void apply_wait_settings(const Settings& chosen);

// Ends the whole job with that exit status. Of all its ranks' messages, only the first is printed. At any time.
[[noreturn]] void abort_job(int status, std::string_view message);
// For a lost peer. If it has died, that is the failure to report, and the manager ends this one meanwhile.
void let_manager_report_death();

}  // namespace tessera::mpi
