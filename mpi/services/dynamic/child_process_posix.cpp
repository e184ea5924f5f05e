#include "mpi/services/dynamic/child_process.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <system_error>

#include "support/os/installation.hpp"

namespace tessera::mpi {
namespace {

constexpr int kCannotRunStatus = 126;
constexpr int kSignalStatusBase = 128;

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

// The signal comes when the calling thread ends, which waits for the child and so ends early only with its process.
pid_t start(char* const* argv, char* const* environment) {
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child != 0) return child;
  prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0);
  if (getppid() == parent) execve(argv[0], argv, environment);
  _exit(kCannotRunStatus);
}

}  // namespace

int run_installed_program(const std::string& name, const std::vector<std::string>& arguments,
                          const std::vector<Variable>& variables) {
  const std::string program = installation_prefix() + "/bin/" + name;
  std::vector<std::string> words{program};
  words.insert(words.end(), arguments.begin(), arguments.end());
  std::vector<std::string> entries;
  entries.reserve(variables.size());
  for (const Variable& variable : variables) entries.push_back(variable.name + '=' + variable.value);

  const pid_t child =
      access(program.c_str(), X_OK) == 0 ? start(pointers_to(words).data(), pointers_to(entries).data()) : -1;
  if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot start " + program);
  int status = 0;  // It stays so if the program reaps all children itself.
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return WIFSIGNALED(status) ? kSignalStatusBase + WTERMSIG(status) : WEXITSTATUS(status);
}

void keep_from_children(const char* variable) { unsetenv(variable); }

}  // namespace tessera::mpi
