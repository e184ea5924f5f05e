#include "mpi/services/dynamic/spawn.hpp"

#include <filesystem>

#include "mpi/base/error.hpp"
#include "mpi/engine/job/job_facts.hpp"
#include "mpi/engine/job/pmi_client.hpp"
#include "mpi/engine/job/runtime.hpp"
#include "mpi/objects/errors/initial_error_handler.hpp"
#include "mpi/objects/lifecycle.hpp"
#include "mpi/services/communicators/intercommunicators.hpp"
#include "mpi/services/communicators/properties.hpp"
#include "mpi/services/dynamic/child_process.hpp"
#include "mpi/services/dynamic/own_mpiexec.hpp"
#include "mpi/services/dynamic/ports.hpp"
#include "protocol/job_variables.hpp"
#include "support/os/environment.hpp"
#include "support/paths.hpp"

namespace tessera::mpi {
namespace {

constexpr const char* kParentPortKey = "PARENT_ROOT_PORT_NAME";

int count_processes(const std::vector<SpawnSection>& sections) {
  std::int64_t total = 0;
  for (const SpawnSection& section : sections) total += section.count;
  if (total < 1 || total > 1 << kRankBits) {
    fail(ErrorClass::arg, "{} processes were asked for, and it must be from 1 to {}", total, 1 << kRankBits);
  }
  return static_cast<int>(total);
}

// PMI-1 has a block of lines for each section. Only our own manager can take a value that holds any byte.
std::string spawn_request(const std::vector<SpawnSection>& sections, std::string_view port) {
  std::string lines;
  const auto add_plain = [&](std::string_view key, const auto& value) { lines += fmt::format("{}={}\n", key, value); };
  const auto add = [&](std::string_view key, std::string_view value) {
    const std::string text = is_managed_by_tessera() ? pmi::percent_encode(value) : std::string(value);
    if (text.size() + key.size() >= pmi::kMaxLine - 2 || text.find('\n') != std::string::npos) {
      fail(ErrorClass::spawn, "the process manager cannot take {}: it is too long, or holds a newline", key);
    }
    add_plain(key, text);
  };
  for (std::size_t number = 1; const SpawnSection& section : sections) {
    add_plain("mcmd", "spawn");
    if (is_managed_by_tessera()) add_plain("encoding", "percent");
    add_plain("nprocs", section.count);
    add("execname", section.program);
    add_plain("totspawns", sections.size());
    add_plain("spawnssofar", number++);
    for (std::size_t index = 1; const std::string& argument : section.arguments) {
      add(fmt::format("arg{}", index++), argument);
    }
    add_plain("argcnt", section.arguments.size());
    add_plain("preput_num", 1);
    add_plain("preput_key_0", kParentPortKey);
    add_plain("preput_val_0", port);
    add_plain("info_num", section.placement.size());
    for (std::size_t index = 0; const Info::Entry& entry : section.placement) {
      add_plain(fmt::format("info_key_{}", index), entry.key);
      add(fmt::format("info_val_{}", index++), entry.value);
    }
    lines += "endcmd\n";
  }
  return lines;
}

// The manager answers when the children are in MPI_Init, and from then on it ends us all if one of them fails.
void start_through_manager(const std::vector<SpawnSection>& sections, std::string_view port) {
  const pmi::Message answer = manager()->ask_with_progress(spawn_request(sections, port), "spawn_result");
  if (answer.number("rc").value_or(0) != 0) {
    throw Error(ErrorClass::spawn, pmi::percent_decode(answer.text("msg").value_or("the process manager refused")));
  }
}

// Slurm would make the children a new step, which waits for ever for the resources that this step holds.
bool has_manager_that_spawns() {
  return manager() != nullptr && manager()->takes_lines() &&
         (is_managed_by_tessera() || !environment_variable("SLURM_STEP_ID"));
}

OobChannel reach_children(std::vector<SpawnSection> sections) {
  std::erase_if(sections, [](const SpawnSection& section) { return section.count == 0; });
  const TemporaryPort port;
  if (has_manager_that_spawns()) {
    start_through_manager(sections, port.name());
    return accept_on_port(port.name(), {});
  }
  OwnMpiexec& mpiexec = OwnMpiexec::start(sections, port.name());
  try {
    const OobChannel channel = accept_on_port(port.name(), {.early_end = [&] { return mpiexec.early_end(); }});
    mpiexec.share_fate();
    return channel;
  } catch (const Error& error) {
    throw Error(ErrorClass::spawn, error.what());
  }
}

}  // namespace

SpawnSection::SpawnSection(std::string command, std::vector<std::string> argv, int maxprocs, const Info* info)
    : program(std::move(command)), arguments(std::move(argv)), count(maxprocs) {
  if (program.empty()) fail(ErrorClass::arg, "the command is empty");
  if (count < 0) fail(ErrorClass::arg, "maxprocs is {}, which is negative", count);
  std::error_code unreadable;
  const std::string here = to_utf8(std::filesystem::current_path(unreadable));
  const std::optional<std::string> folder = text_hint(info, "wdir");
  placement.push_back({"wdir", folder ? path_from(here, *folder) : here});
  if (const auto file = text_hint(info, "hostfile")) placement.push_back({"hostfile", path_from(here, *file)});
  for (const char* key : {"path", "host", "hosts", "env", kInitialHandlerKey}) {
    if (const auto value = text_hint(info, key)) placement.push_back({key, *value});
  }
}

Ref<Communicator> spawn(Communicator& comm, int root, const std::function<std::vector<SpawnSection>()>& describe,
                        int& asked_for) {
  std::vector<SpawnSection> sections;
  asked_for = std::stoi(run_at_leader(require_intra(comm), root, [&] {
    sections = describe();
    return std::to_string(count_processes(sections));
  }));
  return create_intercommunicator(comm, root, {[&] { return reach_children(sections); }});
}

void meet_parent() {
  std::optional<std::string> port = environment_variable(kParentPortVariable);
  if (port) keep_from_children(kParentPortVariable);
  if (job().was_spawned) port = manager()->get(kParentPortKey);
  if (!port) return;
  Ref<Communicator> parent =
      create_intercommunicator(*world_model.world, 0, {[&] { return request_connection(*port, {}); }});
  parent->name = "MPI_COMM_PARENT";
  parent->set_error_handler(initial_error_handler());
  world_model.parent = parent.leak();
}

}  // namespace tessera::mpi
