#include "mpi/services/startup.hpp"

#include <filesystem>

#include "mpi/engine/job/runtime.hpp"
#include "mpi/objects/errors/initial_error_handler.hpp"
#include "mpi/objects/lifecycle.hpp"
#include "mpi/services/dynamic/spawn.hpp"
#include "protocol/job_variables.hpp"
#include "support/os/environment.hpp"
#include "support/paths.hpp"
#include "support/text.hpp"

namespace tessera::mpi {
namespace {

// What is known at any time, before MPI starts too.
void describe(Info& info, const std::vector<std::string>& command_line) {
  const auto note = [&](const char* key, std::string_view value) {
    if (!value.empty()) info.set(key, value.substr(0, Info::kLongestValue));
  };
  if (!command_line.empty()) {
    note("command", command_line.front());
    note("argv", join({command_line.begin() + 1, command_line.end()}, " "));
  }
  std::error_code unreadable;
  note("wdir", to_utf8(std::filesystem::current_path(unreadable)));
  note("maxprocs", environment_variable(kSizeVariable).value_or("1"));
  note(kInitialHandlerKey, initial_error_handler_name());
  add_memory_kinds(info);
}

}  // namespace

void start_world(const std::vector<std::string>& command_line, ThreadLevel level, Monitor& monitor) {
  initialize_world(level, monitor);
  describe(Info::environment(), command_line);
  Info::environment().set("maxprocs", std::to_string(job().size));
  Info::environment().set("host", job().node_name);
  Info::environment().set("thread_level", thread_level_name(level));
  meet_parent();
}

Ref<Info> describe_environment(const std::vector<std::string>& command_line) {
  Ref<Info> info = make_ref<Info>();
  describe(*info, command_line);
  return info;
}

}  // namespace tessera::mpi
