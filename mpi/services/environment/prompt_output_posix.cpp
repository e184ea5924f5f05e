// When mpiexec's stdout is no terminal, a rank's is a pipe, for which C and C++ keep output back until a buffer is
// full, and lose it in a crash. Both are told otherwise as the library loads, so that what a program prints before
// MPI_Init counts too. gfortran keeps nothing back from a pipe, and the agent tells Python not to.
#include <dlfcn.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <ostream>

#include "mpi/engine/job/job_facts.hpp"

namespace tessera::mpi {
namespace {

template <class Stream>
void unbuffer_programs_stream(const char* symbol) {
  if (auto* const stream = static_cast<Stream*>(::dlsym(RTLD_DEFAULT, symbol))) stream->setf(std::ios_base::unitbuf);
}

// After sync_with_stdio(false), std::cout and its kin have buffers of their own. This library's libstdc++ is a private
// copy, so the program's streams have to be looked up; they may not have been constructed yet, which a
// std::ios_base::Init sees to.
void unbuffer_programs_streams() {
  using Member = void (*)(void* object);
  const auto construct_init = reinterpret_cast<Member>(::dlsym(RTLD_DEFAULT, "_ZNSt8ios_base4InitC1Ev"));
  const auto destroy_init = reinterpret_cast<Member>(::dlsym(RTLD_DEFAULT, "_ZNSt8ios_base4InitD1Ev"));
  if (construct_init == nullptr || destroy_init == nullptr) return;
  char init = 0;
  construct_init(&init);
  for (const char* symbol : {"_ZSt4cout", "_ZSt4clog"}) unbuffer_programs_stream<std::ostream>(symbol);
  for (const char* symbol : {"_ZSt5wcout", "_ZSt5wclog"}) unbuffer_programs_stream<std::wostream>(symbol);
  destroy_init(&init);
}

[[gnu::constructor]] void make_output_prompt() {
  struct stat output {};
  // What the rank itself has sent to a file is not the console's.
  if (!is_managed_by_tessera() || ::fstat(STDOUT_FILENO, &output) != 0 || S_ISREG(output.st_mode)) return;
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  unbuffer_programs_streams();
  ::dlerror();  // The program must not take a failed look-up for one of its own.
}

}  // namespace
}  // namespace tessera::mpi
