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

Window::Window(Communicator& communicator, Flavor flavor, void* base, std::int64_t size, std::int64_t unit,
               const Info* hints)
    : ErrorScope(ObjectKind::window),
      flavor_(flavor),
      communicator_(private_duplicate(require_intra(communicator))),
      hints_(make_ref<Info>()),
      map_(std::in_place, *communicator_, flavor, base, size, unit, hints) {
  rma::Control& control = *part(communicator_->rank()).control;
  if (flavor == Flavor::dynamic) attachments_.emplace(control);
  server_.emplace(*communicator_, control, attachments_ ? &*attachments_ : nullptr);
  epochs_.emplace(*communicator_, *map_, *server_);
  for (const auto& [key, value] : kDefaultHints) hints_->set(key, value);
  adopt_hints(hints);
}

// Past the barrier, every origin has had all its answers.
void Window::close() {
  epochs_->check_all_closed();
  attributes.clear();
  epochs_->drain();
  barrier(*communicator_).wait();
  background_thread_.reset();
  epochs_.reset();
  server_.reset();
  attachments_.reset();
  map_.reset();
}

rma::Attachments& Window::attachments() {
  if (!attachments_) fail(ErrorClass::rma_flavor, "the window was not made by MPI_Win_create_dynamic");
  return *attachments_;
}

Window::Segment Window::segment_of(int rank) const {
  if (flavor_ == Flavor::dynamic) fail(ErrorClass::rma_flavor, "a dynamic window has no memory to share");
  if (rank == kProcNull) {
    for (int candidate = 0; candidate < size(); ++candidate) {
      if (part(candidate).is_mapped && part(candidate).memory.size > 0) return segment_of(candidate);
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
  if (!background_thread_ && !map_->is_all_mapped() && *hints_->find("no_locks") == "false") {
    background_thread_.emplace();
  }
}

Ref<Info> Window::hints_in_use() const {
  Ref<Info> hints = hints_->duplicate();
  add_memory_kinds(*hints);
  return hints;
}

}  // namespace tessera::mpi
