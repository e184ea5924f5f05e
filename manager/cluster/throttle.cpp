#include "manager/cluster/throttle.hpp"

#include <algorithm>
#include <utility>

namespace tessera::manager {
namespace {

constexpr std::chrono::minutes kMemory{10};
constexpr std::size_t kMaxRecords = 1024;
constexpr double kPollSeconds = 0.01;

}  // namespace

Throttle::Turn::~Turn() {
  if (!record_) return;
  record_->penalty = std::clamp<Clock::duration>(2 * record_->penalty, kFirstPenalty, kLongestPenalty);
  record_->free_at = Clock::now() + record_->penalty;
  pass();
}

void Throttle::Turn::pass() {
  if (record_) std::exchange(record_, nullptr)->taken = false;
}

Task<Throttle::Turn> Throttle::take_turn(std::string key, const Channel& channel) {
  const std::shared_ptr<Record> record = record_for(key);
  while (record->taken || Clock::now() < record->free_at) {
    co_await sleep_for(kPollSeconds);
    channel.require_open();
  }
  co_return Turn(record);
}

double Throttle::seconds_to_wait(const std::string& key) const {
  const auto entry = records_.find(key);
  if (entry == records_.end()) return 0;
  return std::max(0.0, std::chrono::duration<double>(entry->second->free_at - Clock::now()).count());
}

std::shared_ptr<Throttle::Record> Throttle::record_for(const std::string& key) {
  std::erase_if(records_, [now = Clock::now()](const auto& entry) {
    const Record& record = *entry.second;
    return entry.second.use_count() == 1 && (record.penalty == Clock::duration{} || now > record.free_at + kMemory);
  });
  // Bounds the keys, so that a peer with many addresses gets no more attempts and takes no more memory.
  std::shared_ptr<Record>& record = records_[records_.size() < kMaxRecords || records_.contains(key) ? key : ""];
  if (!record) record = std::make_shared<Record>();
  return record;
}

}  // namespace tessera::manager
