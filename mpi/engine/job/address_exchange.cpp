#include "mpi/engine/job/address_exchange.hpp"

#include <fmt/format.h>

#include "mpi/engine/engine.hpp"
#include "mpi/engine/job/job_facts.hpp"

namespace tessera::mpi {
namespace {

std::string key_of(ProcessName name) { return fmt::format("address-{:x}", static_cast<std::uint64_t>(name)); }

}  // namespace

// After MPI_Finalize only some ranks may start again, so those enter no fence that they do not need.
void AddressExchange::publish(const std::string& address, bool is_restart) {
  if (manager_ == nullptr) return;
  manager_->put(key_of(job().self()), address);
  if (!is_restart) enter_fence();
}

void AddressExchange::announce(const std::string& address) {
  if (manager_ != nullptr && is_managed_by_tessera()) manager_->announce(key_of(job().self()), address);
}

void AddressExchange::await_job() {
  if (stage_ == Stage::met) return;
  enter_fence();
  manager_->await(Condition([this] { return has_fence_ended(); }));
  stage_ = Stage::met;
}

void AddressExchange::await_process(ProcessName name) {
  if (job_id_of(name) != job().id || name == job().self() || has_fence_ended()) return;
  const std::string key = key_of(name);
  request(key);
  manager_->await(Condition([&] { return is_available(key); }));
}

// A frame may come before the end of the fence does. Its sender has started, so the wait is for the manager alone.
std::string AddressExchange::address_of(ProcessName name) {
  if (manager_ == nullptr) return {};
  const std::string key = key_of(name);
  request(key);
  manager_->await_without_polling(Condition([&] { return is_available(key); }));
  const std::optional<std::string> announced = manager_->announced(key);
  return announced ? *announced : manager_->get(key, rank_of(name)).value_or("");
}

void AddressExchange::enter_fence() {
  if (stage_ != Stage::published) return;
  manager_->enter_fence();
  stage_ = Stage::fence_entered;
}

bool AddressExchange::has_fence_ended() const {
  return stage_ == Stage::met || (stage_ == Stage::fence_entered && !manager_->is_in_fence());
}

void AddressExchange::request(const std::string& key) {
  if (!has_fence_ended()) is_managed_by_tessera() ? manager_->subscribe(key) : enter_fence();
}

}  // namespace tessera::mpi
