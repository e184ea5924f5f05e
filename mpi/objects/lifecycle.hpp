// When MPI may be used: from MPI_Init to MPI_Finalize (the world model), and while any session is open.
#pragma once

#include <atomic>
#include <functional>

#include "mpi/objects/session.hpp"

namespace tessera::mpi {

class Communicator;
class Monitor;

struct WorldModel {
  // Both are null before MPI_Init and after MPI_Finalize.
  Communicator* world = nullptr;
  Communicator* self = nullptr;
  // In a spawned job, until the program frees it. This holds a reference.
  Communicator* parent = nullptr;
  ThreadLevel thread_level = ThreadLevel::single;
  // Any thread may read these without the lock.
  std::atomic<bool> was_initialized = false;
  std::atomic<bool> was_finalized = false;
};
inline constinit WorldModel world_model;

// The open sessions, of which the world model is one.
inline constinit std::atomic<int> open_sessions = 0;

// Every level is provided as it is asked for.
void initialize_world(ThreadLevel level, Monitor& monitor);
void finalize_world();
bool is_main_thread();

Ref<Session> open_session(ErrorHandler& handler, ThreadLevel level, Monitor& monitor);
void close_session(Session& session);

// Throws unless it is between MPI_Init and MPI_Finalize.
void require_world_model();

// Called once, the last added first, when the last open session closes: after MPI_COMM_SELF's attributes are
// deleted, and while messages still move.
void at_finalize(std::function<void()> hook);

}  // namespace tessera::mpi
