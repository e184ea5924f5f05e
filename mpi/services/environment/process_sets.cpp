#include "mpi/services/environment/process_sets.hpp"

#include "mpi/base/error.hpp"
#include "mpi/engine/job/runtime.hpp"
#include "support/text.hpp"

namespace tessera::mpi {
namespace {

constexpr const char* kThreadLevelKey = "thread_level";
// The key that Open MPI reads, and that many programs set.
constexpr const char* kEarlierThreadLevelKey = "mpi_thread_support_level";

ProcessSet existing_set(std::string_view name) {
  const std::optional<ProcessSet> set = find_process_set(name);
  if (!set) fail(ErrorClass::arg, "there is no process set \"{}\"; there are mpi://WORLD and mpi://SELF", name);
  return *set;
}

}  // namespace

std::vector<ProcessSet> process_sets() {
  return {{"mpi://WORLD", job().name_of(0), job().size}, {"mpi://SELF", job().self(), 1}};
}

std::optional<ProcessSet> find_process_set(std::string_view name) {
  for (const ProcessSet& set : process_sets()) {
    if (lower_case(set.name) == lower_case(name)) return set;
  }
  return std::nullopt;
}

std::string_view process_set_name(int index) {
  const std::vector<ProcessSet> sets = process_sets();
  if (index < 0 || static_cast<std::size_t>(index) >= sets.size()) {
    fail(ErrorClass::arg, "n is {}, but there are {} process sets", index, sets.size());
  }
  return sets[index].name;
}

Ref<Info> process_set_info(std::string_view name) {
  auto info = make_ref<Info>();
  info->set("mpi_size", std::to_string(existing_set(name).size));
  return info;
}

Ref<Group> process_set_group(Session& session, std::string_view name) {
  const ProcessSet set = existing_set(name);
  return Group::run(set.first, set.size, &session);
}

ThreadLevel requested_thread_level(const Info* info) {
  std::optional<std::string> name = text_hint(info, kThreadLevelKey);
  if (!name) name = text_hint(info, kEarlierThreadLevelKey);
  if (!name) return ThreadLevel::multiple;
  for (const ThreadLevel level :
       {ThreadLevel::single, ThreadLevel::funneled, ThreadLevel::serialized, ThreadLevel::multiple}) {
    if (upper_case(*name) == thread_level_name(level)) return level;
  }
  fail(ErrorClass::arg, "thread_level is \"{}\", and must be a name such as MPI_THREAD_SINGLE", *name);
}

Ref<Info> session_info(const Session& session) {
  auto info = make_ref<Info>();
  info->set(kThreadLevelKey, thread_level_name(session.thread_level));
  info->set(kEarlierThreadLevelKey, thread_level_name(session.thread_level));
  add_memory_kinds(*info);
  return info;
}

}  // namespace tessera::mpi
