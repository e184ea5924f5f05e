#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "manager/smpd/admin/successor.hpp"

namespace tessera::manager {

// The process stays the same, so systemd or a terminal goes on watching it. A signal that comes meanwhile stays
// blocked until the new manager reads it.
int hand_over_to_successor(const std::vector<std::string>& arguments) {
  const std::string program = smpd_program();
  std::vector<const char*> words{program.c_str()};
  for (const std::string& argument : arguments) words.push_back(argument.c_str());
  words.push_back(nullptr);
  ::execv(program.c_str(), const_cast<char**>(words.data()));
  throw std::system_error(errno, std::generic_category(), "cannot start " + program);
}

}  // namespace tessera::manager
