#include "mpi/objects/lifecycle.hpp"

#include <cstdlib>
#include <thread>
#include <vector>

#include "core/log/log.hpp"
#include "mpi/base/error.hpp"
#include "mpi/engine/job/foreign_peers.hpp"
#include "mpi/engine/job/runtime.hpp"
#include "mpi/engine/progress/background_thread.hpp"
#include "mpi/engine/progress/lock.hpp"
#include "mpi/engine/progress/request.hpp"
#include "mpi/objects/communicator.hpp"
#include "mpi/objects/errors/initial_error_handler.hpp"
#include "mpi/objects/lost_members.hpp"

namespace tessera::mpi {
namespace {

std::thread::id main_thread;
std::atomic<bool> is_exiting = false;

// Never destroyed, since a program may call MPI_Finalize from an exit handler.
std::vector<std::function<void()>>& hooks() {
  static auto* const list = new std::vector<std::function<void()>>;
  return *list;
}

// The world model's is the null session. With none open, the program can use no communicator any more.
void release_connections(const Session* closed) {
  for (Communicator* comm : living_communicators()) {
    if (open_sessions == 0 || comm->group().session() == closed) release_connection(*comm);
  }
  flush_foreign_peers();
}

// The engine outlives the last session, for the other ranks may go on to open another with this one.
void leave_job_if_done() {
  if (!is_exiting || open_sessions > 0) return;
  const EngineLock lock;
  leave_job();
}

void at_exit() {
  if (is_forked_child()) return;
  is_exiting = true;
  try {
    leave_job_if_done();
  } catch (const Error& error) {
    log::warning("{}", error.what());
  }
}

void set_common_attribute(PredefinedKey key, int value) {
  Keyval::predefined(key).common_value = AttributeValue::integer(value);
}

void set_common_attributes() {
  set_common_attribute(PredefinedKey::tag_ub, kLargestTag);
  set_common_attribute(PredefinedKey::wtime_is_global, 0);
  // Programs take a universe without room for a ban on spawning, and there is none: cores are then shared.
  if (job().universe_size > job().size) set_common_attribute(PredefinedKey::universe_size, job().universe_size);
  set_common_attribute(PredefinedKey::appnum, job().section);
}

void enter(Model model, ThreadLevel level, Monitor& monitor) {
  if (level == ThreadLevel::multiple) EngineLock::switch_on();
  start_engine(model, communicator_membership(), monitor);
  [[maybe_unused]] static const int registered = std::atexit(at_exit);
  set_common_attributes();
  ++open_sessions;
}

void leave() {
  if (open_sessions == 1) {
    while (!hooks().empty()) {
      const std::function<void()> hook = std::move(hooks().back());
      hooks().pop_back();
      hook();
    }
    BackgroundThread::stop();
  }
  --open_sessions;
}

Communicator* make_predefined(const char* name, ProcessName first, int size, ContextId context) {
  auto comm = make_ref<Communicator>(Group::run(first, size, nullptr), nullptr, context);
  comm->name = name;
  if (&initial_error_handler() != &comm->error_handler()) comm->set_error_handler(initial_error_handler());
  return comm.leak();
}

// Its handle keeps it for ever, so what it holds of the engine's must go now.
void retire_predefined(Communicator& comm) {
  comm.collective_state = nullptr;
  comm.send_buffer = nullptr;
  comm.release();
}

}  // namespace

void initialize_world(ThreadLevel level, Monitor& monitor) {
  if (world_model.was_initialized) fail(ErrorClass::other, "MPI can be initialized only once");
  enter(Model::world, level, monitor);
  main_thread = std::this_thread::get_id();
  world_model.thread_level = level;
  world_model.world = make_predefined("MPI_COMM_WORLD", job().name_of(0), job().size, kWorldContext);
  world_model.self = make_predefined("MPI_COMM_SELF", job().self(), 1, take_context_block());
  world_model.was_initialized = true;
}

// A forked child may come here through the program's exit handlers.
void finalize_world() {
  require_world_model();
  if (is_forked_child()) return;
  world_model.self->attributes.clear();
  world_model.world->attributes.clear();
  leave();
  if (world_model.parent != nullptr) retire_predefined(*std::exchange(world_model.parent, nullptr));
  retire_predefined(*std::exchange(world_model.self, nullptr));
  retire_predefined(*std::exchange(world_model.world, nullptr));
  release_connections(nullptr);
  finalize_engine(open_sessions > 0);
  world_model.was_finalized = true;
  leave_job_if_done();
}

bool is_main_thread() { return std::this_thread::get_id() == main_thread; }

Ref<Session> open_session(ErrorHandler& handler, ThreadLevel level, Monitor& monitor) {
  auto session = make_ref<Session>(handler, level);
  enter(Model::sessions, level, monitor);
  return session;
}

void close_session(Session& session) {
  if (is_forked_child()) return;
  session.send_buffer = nullptr;
  wait_until([] { return !has_detached_work(); });
  leave();
  release_connections(&session);
  leave_job_if_done();
}

void require_world_model() {
  if (world_model.world != nullptr) return;
  fail(ErrorClass::other, "{}",
       world_model.was_finalized ? "MPI_Finalize has been called" : "MPI_Init has not been called");
}

void at_finalize(std::function<void()> hook) { hooks().push_back(std::move(hook)); }

}  // namespace tessera::mpi
