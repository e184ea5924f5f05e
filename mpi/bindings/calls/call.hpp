// One call from the program into the library, and the one place where exceptions become error codes.
#pragma once

#include <mpi.h>

#include "mpi/diagnostics/profiler.hpp"
#include "mpi/engine/progress/lock.hpp"
#include "mpi/objects/lifecycle.hpp"

namespace tessera::mpi::bindings {

// Most bindings are compiled for size, but programs call even MPI_Type_size in their inner loops.
class Call {
 public:
  [[gnu::always_inline]] explicit Call(const char* name, profiler::CallClass call_class = profiler::CallClass::none)
      : name_(name) {
    if (is_profiled) [[unlikely]]
      profiler::enter(name, call_class);
  }
  [[gnu::always_inline]] ~Call() {
    if (is_profiled) [[unlikely]]
      leave_profiler(name_);
  }

  // Within a catch block: tells the error handler, and gives the code to return. `scope` is an ErrorScope, or null
  // for a call that concerns none.
  [[gnu::cold]] int fail(Object* scope = nullptr) const;
  // For a call that was to make the object, and was given its handler.
  [[gnu::cold]] int fail(ErrorHandler* handler) const;

  // MPI_Comm_call_errhandler and its kin.
  void raise(ErrorScope& scope, int code) const;

 private:
  static void leave_profiler(const char* name);

  EngineLock lock_;
  const char* name_;
};

[[noreturn, gnu::cold]] void reject_outside_mpi();

[[gnu::always_inline]] inline void require_running() {
  if (open_sessions == 0) reject_outside_mpi();
}

// It holds the error handler of MPI_FILE_NULL, which files inherit.
ErrorScope& null_file_scope();
// The file, or else the above.
ErrorScope* file_scope(MPI_File handle);

}  // namespace tessera::mpi::bindings
