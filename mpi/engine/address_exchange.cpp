#include "mpi/engine/address_exchange.hpp"

#include "mpi/engine/error.hpp"
#include "mpi/engine/job_facts.hpp"
#include "mpi/engine/peer.hpp"
#include "mpi/engine/pmi_client.hpp"
#include "mpi/engine/runtime.hpp"

namespace tessera::mpi {
namespace {

enum class Stage { published, fence_entered, met };

Stage stage = Stage::published;

std::string key_of(ProcessName name) { return fmt::format("card-{:x}", static_cast<std::uint64_t>(name)); }

void enter_fence() {
  if (stage != Stage::published) return;
  manager()->enter_fence();
  stage = Stage::fence_entered;
}

bool has_fence_ended() { return stage == Stage::met || (stage == Stage::fence_entered && !manager()->is_in_fence()); }

// The card is to be had once this holds.
auto request_card(ProcessName name) {
  const std::string key = key_of(name);
  if (!has_fence_ended()) is_managed_by_tessera() ? manager()->subscribe(key) : enter_fence();
  return [key] { return has_fence_ended() || manager()->announced(key); };
}

}  // namespace

// After MPI_Finalize only some ranks may start again, so those enter no fence that they do not need.
void publish_contact_card(const std::string& card, bool is_restart) {
  learn_contact_card(job().self(), card);
  stage = manager() != nullptr ? Stage::published : Stage::met;
  if (manager() == nullptr) return;
  manager()->put(key_of(job().self()), card);
  if (!is_restart) enter_fence();
}

void announce_contact_card() {
  if (manager() != nullptr && is_managed_by_tessera()) {
    manager()->announce(key_of(job().self()), contact_card(job().self()));
  }
}

void await_job() {
  if (stage == Stage::met) return;
  enter_fence();
  manager()->await(Condition([] { return has_fence_ended(); }));
  stage = Stage::met;
}

void await_process(ProcessName name) {
  if (job_id_of(name) != job().id || name == job().self() || has_fence_ended()) return;
  manager()->await(Condition(request_card(name)));
}

bool has_met_job() { return stage == Stage::met; }

// A frame may come before the end of the fence does. Its sender has started, so the wait is for the manager alone.
std::string contact_card(ProcessName name) {
  std::string& card = peer_named(name).card;
  if (card.empty() && job_id_of(name) == job().id) {
    manager()->await_without_polling(Condition(request_card(name)));
    const std::optional<std::string> announced = manager()->announced(key_of(name));
    card = announced ? *announced : manager()->get(key_of(name)).value_or("");
  }
  if (card.empty()) fail(ErrorClass::intern, "its address is unknown");
  return card;
}

void learn_contact_card(ProcessName name, std::string card) { peer_named(name).card = std::move(card); }

}  // namespace tessera::mpi
