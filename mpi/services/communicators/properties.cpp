#include "mpi/services/communicators/properties.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "mpi/base/error.hpp"
#include "mpi/objects/lifecycle.hpp"

namespace tessera::mpi {
namespace {

constexpr std::array kAssertions{"mpi_assert_no_any_tag", "mpi_assert_no_any_source", "mpi_assert_exact_length",
                                 "mpi_assert_allow_overtaking", "mpi_assert_strict_persistent_collective_ordering"};

}  // namespace

Communicator& require_intra(Communicator& comm) {
  if (comm.is_inter()) fail(ErrorClass::comm, "this needs an intracommunicator, and was given an intercommunicator");
  return comm;
}

Communicator& require_inter(Communicator& comm) {
  if (!comm.is_inter()) fail(ErrorClass::comm, "this needs an intercommunicator, and was given an intracommunicator");
  return comm;
}

Likeness compare(const Communicator& first, const Communicator& second) {
  if (&first == &second) return Likeness::identical;
  if (first.is_inter() != second.is_inter()) return Likeness::unequal;
  return std::max({Likeness::congruent, compare(first.group(), second.group()),
                   compare(first.remote_group(), second.remote_group())});
}

void free_communicator(Communicator& comm) {
  comm.attributes.clear();
  if (&comm == world_model.parent) std::exchange(world_model.parent, nullptr)->release();
}

void adopt_hints(Communicator& comm, const Info* hints) {
  for (const char* key : kAssertions) {
    const std::optional<bool> value = boolean_hint(hints, key);
    if (!value) continue;
    if (!comm.hints) comm.hints = make_ref<Info>();
    comm.hints->set(key, *value ? "true" : "false");
  }
}

Ref<Info> hints_in_use(const Communicator& comm) {
  auto info = make_ref<Info>();
  for (const char* key : kAssertions) info->set(key, text_hint(comm.hints.get(), key).value_or("false"));
  add_memory_kinds(*info);
  return info;
}

}  // namespace tessera::mpi
