#include "manager/smpd/jobs/slot_ledger.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <string_view>
#include <tuple>

namespace tessera::manager {
namespace {

// These keep every sum far from overflowing, whatever a user claims.
constexpr int kMaxCountedRanks = 1 << 20;
constexpr std::int64_t kMaxCountedSlots = 1 << 30;
constexpr std::int64_t kMaxTicket = std::int64_t{1} << 62;

std::int32_t saturated(std::int64_t count) { return static_cast<std::int32_t>(std::min(count, kMaxCountedSlots)); }

}  // namespace

std::shared_ptr<SlotLedger::Hold> SlotLedger::open(const service::Caller& caller, const std::string& job_id) {
  auto hold = std::make_shared<Hold>();
  hold->job = fmt::format("{} {}@{}", job_id, caller.user, caller.host);
  hold->user = caller.user;
  holds_.push_back(hold);
  return hold;
}

service::Load SlotLedger::claim(Hold& hold, const service::Claim& claim, bool is_drained) {
  const std::int64_t held = std::int64_t{hold.ranks} * hold.slots_per_rank;
  hold.ranks = std::clamp(claim.ranks, 0, kMaxCountedRanks);
  hold.slots_per_rank = std::clamp(claim.slots_per_rank, 1, kMaxCountedRanks);
  hold.ticket = std::clamp<std::int64_t>(claim.ticket, 0, kMaxTicket);
  hold.renewed = std::chrono::steady_clock::now();

  service::Load others = load(&hold);
  const std::int64_t wanted = std::int64_t{hold.ranks} * hold.slots_per_rank;
  const bool is_its_turn = hold.ticket == 0 || others.ahead == 0;
  others.is_granted = wanted <= held || (!is_drained && is_its_turn && others.used + wanted <= claim.limit);
  if (!others.is_granted) hold.ranks = 0;
  return others;
}

void SlotLedger::raise(Hold& hold, int ranks) { hold.ranks = std::clamp(ranks, hold.ranks, kMaxCountedRanks); }

void SlotLedger::release(const Hold& hold) {
  for (const std::weak_ptr<Hold>& entry : holds_) {
    const std::shared_ptr<Hold> other = entry.lock();
    if (!other || other->job != hold.job) continue;
    other->ranks = 0;
    other->ticket = 0;
  }
}

service::Load SlotLedger::load(const Hold* asker) {
  holds_.remove_if([](const std::weak_ptr<Hold>& entry) { return entry.expired(); });
  const auto now = std::chrono::steady_clock::now();
  service::Load load;
  std::map<std::string_view, Hold> jobs;
  for (const std::weak_ptr<Hold>& entry : holds_) {
    const Hold& hold = *entry.lock();
    if (asker != nullptr && hold.job == asker->job) continue;
    load.last_ticket = std::max(load.last_ticket, hold.ticket);
    if (hold.ranks > 0) {
      Hold& largest = jobs.try_emplace(hold.job, hold).first->second;
      largest.ranks = std::max(largest.ranks, hold.ranks);
      largest.slots_per_rank = std::max(largest.slots_per_rank, hold.slots_per_rank);
    } else if (hold.ticket != 0 && now < hold.renewed + kLease) {
      ++load.waiting;
      if (asker == nullptr || asker->ticket == 0 ||
          std::tie(hold.ticket, hold.job) < std::tie(asker->ticket, asker->job))
        ++load.ahead;
    }
  }

  std::map<std::string, std::int64_t> users;
  for (const auto& [name, job] : jobs) {
    load.used = saturated(load.used + std::int64_t{job.ranks} * job.slots_per_rank);
    users[job.user] += job.ranks;
  }
  for (const auto& [name, ranks] : users) load.users.push_back({name, saturated(ranks)});
  return load;
}

}  // namespace tessera::manager
