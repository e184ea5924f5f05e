// For tests that run on every rank of a job. MPI is started before the first, and a barrier follows each.
#pragma once

#include <gtest/gtest.h>
#include <mpi.h>

namespace tessera::testing {

int rank_in(MPI_Comm comm);
int size_of(MPI_Comm comm);
inline int world_rank() { return rank_in(MPI_COMM_WORLD); }
inline int world_size() { return size_of(MPI_COMM_WORLD); }

int class_of(int error_code);

// While it lives, errors on MPI_COMM_WORLD and MPI_COMM_SELF are returned. Otherwise they end the job.
class ReturnErrors {
 public:
  ReturnErrors() { set_handlers(MPI_ERRORS_RETURN); }
  ~ReturnErrors() { set_handlers(MPI_ERRORS_ARE_FATAL); }
  ReturnErrors(const ReturnErrors&) = delete;
  ReturnErrors& operator=(const ReturnErrors&) = delete;

 private:
  static void set_handlers(MPI_Errhandler handler);
};

// One of the library's performance variables, counted from now on. It shows that a test has got where it meant to.
class Counter {
 public:
  explicit Counter(const char* name);
  ~Counter();
  Counter(const Counter&) = delete;
  Counter& operator=(const Counter&) = delete;

  unsigned long long read() const;

 private:
  MPI_T_pvar_session session_ = MPI_T_PVAR_SESSION_NULL;
  MPI_T_pvar_handle handle_ = MPI_T_PVAR_HANDLE_NULL;
};

}  // namespace tessera::testing
