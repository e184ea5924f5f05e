#include "mpi/services/one_sided/window.hpp"

#include <string_view>
#include <utility>

#include "mpi/base/error.hpp"
#include "mpi/services/collectives/collectives.hpp"
#include "mpi/services/communicators/construction.hpp"
#include "mpi/services/communicators/properties.hpp"

namespace tessera::mpi {
namespace {

using rma::Flavor;

constexpr std::pair<std::string_view, std::string_view> kDefaultHints[] = {
    {"no_locks", "false"},
    {"accumulate_ordering", "rar,raw,war,waw"},
    {"accumulate_ops", "same_op_no_op"},
    {"mpi_accumulate_granularity", "0"},
    {"same_size", "false"},
    {"same_disp_unit", "false"},
    {"alloc_shared_noncontig", "false"},
};

}  // namespace

Window::Open::Open(const Communicator& communicator, Flavor flavor, void* base, std::int64_t size, std::int64_t unit,
                   const Info* hints)
    : map(communicator, flavor, base, size, unit, hints),
      attachments(communicator, *map.part(communicator.rank()).control),
      node_locks(communicator, map),
      lock_server(communicator, node_locks),
      server(communicator, map.part(communicator.rank()), flavor == Flavor::dynamic ? &attachments : nullptr,
             lock_server),
      epoch(communicator.size()),
      pending(communicator, map),
      lock_client(communicator, node_locks, lock_server, pending),
      active_target(communicator, epoch, pending, server),
      passive_target(communicator.size(), map, epoch, pending, lock_client) {}

Window::Window(Communicator& communicator, Flavor flavor, void* base, std::int64_t size, std::int64_t unit,
               const Info* hints)
    : ErrorScope(ObjectKind::window),
      flavor_(flavor),
      communicator_(private_duplicate(require_intra(communicator))),
      hints_(make_ref<Info>()) {
  open_.emplace(*communicator_, flavor, base, size, unit, hints);
  for (const auto& [key, value] : kDefaultHints) hints_->set(key, value);
  adopt_hints(hints);
}

// Past the barrier, every origin has had all its replies. If it fails, others may still need this memory.
void Window::close() {
  if (epoch().is_in_progress()) epoch().reject("the window cannot be freed yet");
  if (active_target().is_exposed()) {
    fail(ErrorClass::rma_sync, "the window cannot be freed between MPI_Win_post and MPI_Win_wait");
  }
  attributes.clear();
  pending().flush_all(rma::Completion::remote);
  barrier(*communicator_).wait();
  background_thread_.reset();
  open_.reset();
}

rma::Attachments& Window::attachments() {
  if (flavor_ != Flavor::dynamic) fail(ErrorClass::rma_flavor, "the window was not made by MPI_Win_create_dynamic");
  return open_->attachments;
}

Window::Segment Window::segment_of(int rank) const {
  if (flavor_ == Flavor::dynamic) fail(ErrorClass::rma_flavor, "a dynamic window has no memory to share");
  if (rank == kProcNull) {
    for (int candidate = 0; candidate < size(); ++candidate) {
      if (part(candidate).memory.size > 0) return segment_of(candidate);
    }
    return {0, part(0).unit, nullptr};
  }
  const rma::Part& asked = part(rank);
  if (!asked.is_mapped || asked.memory.size == 0) return {0, asked.unit, nullptr};
  return {asked.memory.size, asked.unit, displace(nullptr, asked.memory.displacement + asked.shift)};
}

// Without locks a target always calls MPI before an access must be complete, and so needs no thread.
void Window::adopt_hints(const Info* hints) {
  for (const auto& [key, default_value] : kDefaultHints) {
    if (default_value == "false") {
      if (const auto value = boolean_hint(hints, key)) hints_->set(key, *value ? "true" : "false");
    } else if (const auto value = text_hint(hints, key)) {
      hints_->set(key, *value);
    }
  }
  if (!background_thread_ && !open_->map.is_all_mapped() && *hints_->find("no_locks") == "false") {
    background_thread_.emplace();
  }
}

Ref<Info> Window::hints_in_use() const {
  Ref<Info> hints = hints_->duplicate();
  add_memory_kinds(*hints);
  return hints;
}

}  // namespace tessera::mpi
