// mpiexec's part of -check: it compares the two ends of each message, and the members of each collective call.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <unordered_map>

#include "manager/mpiexec/diagnostics/profiling/profiled_rank.hpp"

namespace tessera::manager {

class Checker {
 public:
  // A mistake is told at once, since the job may hang on it.
  explicit Checker(std::function<void(const std::string&)> tell) : tell_(std::move(tell)) {}

  void add(const ProfiledRank& rank, const profiling::Event& event);
  // Tells what the ranks found themselves, and gives the number of all mistakes.
  int conclude(const ProfiledRanks& ranks, bool job_ended_well);

 private:
  struct RankEvent {
    const ProfiledRank* rank;
    profiling::Event event;
  };

  struct Collective {
    RankEvent first;
    std::int32_t arrived = 0;
    std::uint64_t balance = 0;
  };

  void add_message_end(const RankEvent& end);
  void add_member(const RankEvent& member);
  void refuse_collective(const RankEvent& seen, const std::string& what);
  void tell_findings(const ProfiledRanks& ranks, profiling::RowKind kind);
  void tell_mistake(const std::string& text);

  std::function<void(const std::string&)> tell_;
  int mistakes_ = 0;
  std::unordered_map<std::uint64_t, RankEvent> half_seen_messages_;
  std::set<std::string> told_mismatches_;
  std::map<std::uint64_t, Collective> collectives_;  // that not all members have called yet
  // After one mistake, a communicator's later calls would only repeat it.
  std::set<std::uint64_t> spoilt_communicators_;
};

}  // namespace tessera::manager
