#include "manager/mpiexec/diagnostics/profiling/checker.hpp"

#include <fmt/format.h>

#include <string_view>
#include <vector>

#include "manager/mpiexec/diagnostics/profiling/profile.hpp"
#include "support/quoting.hpp"
#include "support/text.hpp"

namespace tessera::manager {
namespace {

using profiling::Event;
using profiling::EventKind;
using profiling::RowKind;

constexpr int kMostTold = 20;

std::uint64_t communicator_of(const Event& collective) { return collective.id >> 32; }
std::uint64_t call_number(const Event& collective) { return collective.id & 0xffffffff; }

// The large-count form of a call matches the other.
std::string_view family_of(std::string_view function) {
  return function.ends_with("_c") ? function.substr(0, function.size() - 2) : function;
}

bool types_differ(const Event& one, const Event& other) {
  return one.data != 0 && other.data != 0 && one.signature != other.signature;
}

std::string data_text(const ProfiledRank& rank, const Event& event) {
  if (event.bytes == 0) return "no data";
  return fmt::format("{} bytes of {}", event.bytes, event.data != 0 ? rank.text(event.data) : "MPI_PACKED");
}

}  // namespace

void Checker::add(const ProfiledRank& rank, const Event& event) {
  if (event.kind == EventKind::collective) return add_member({&rank, event});
  if (event.kind != EventKind::call) add_message_end({&rank, event});
}

void Checker::add_message_end(const RankEvent& end) {
  const auto [entry, is_first] = half_seen_messages_.try_emplace(end.event.id, end);
  if (is_first) return;
  const RankEvent other = half_seen_messages_.extract(entry).mapped();
  const auto& [sender, sent] = end.event.kind == EventKind::sent ? end : other;
  const auto& [receiver, received] = end.event.kind == EventKind::sent ? other : end;
  // Only a cancelled send can make the sizes differ, and then these are not the ends of one message.
  if (sent.bytes != received.bytes || !types_differ(sent, received)) return;
  if (!told_mismatches_.insert(sender->text(sent.data) + receiver->text(received.data) + sender->text(sent.function))
           .second)
    return;
  tell_mistake(
      fmt::format("the datatypes of a message differ, with tag {} on {}.\n  Rank {} sends {} by {}.\n  Rank {} "
                  "receives {} by {}.",
                  sent.tag, quote(sender->text(sent.communicator)), sender->number, data_text(*sender, sent),
                  sender->text(sent.function), receiver->number, data_text(*receiver, received),
                  receiver->text(received.function)));
}

void Checker::add_member(const RankEvent& member) {
  if (spoilt_communicators_.contains(communicator_of(member.event))) return;
  Collective& collective = collectives_.try_emplace(member.event.id, Collective{member}).first->second;
  const bool is_lower = member.rank->process < collective.first.rank->process;
  const RankEvent one = is_lower ? member : collective.first;
  const RankEvent other = is_lower ? collective.first : member;
  const auto refuse = [&](const char* what, const std::function<std::string(const RankEvent&)>& detail) {
    const auto line = [&](const RankEvent& seen) {
      return fmt::format("\n  Rank {} calls {}{}.", seen.rank->number, seen.rank->text(seen.event.function),
                         detail(seen));
    };
    refuse_collective(one, fmt::format("the {} differ.{}{}", what, line(one), line(other)));
  };

  if (family_of(one.rank->text(one.event.function)) != family_of(other.rank->text(other.event.function))) {
    return refuse("functions", [](const RankEvent&) { return ""; });
  }
  if (one.event.peer != other.event.peer) {
    return refuse("roots", [](const RankEvent& each) { return fmt::format(" with root {}", each.event.peer); });
  }
  if (one.rank->text(one.event.operation) != other.rank->text(other.event.operation)) {
    return refuse("operations", [](const RankEvent& each) { return " with " + each.rank->text(each.event.operation); });
  }
  if (one.event.bytes != other.event.bytes || types_differ(one.event, other.event)) {
    const bool are_alike = one.rank->text(one.event.data) == other.rank->text(other.event.data);
    return refuse(one.event.bytes != other.event.bytes || are_alike ? "sizes" : "datatypes",
                  [](const RankEvent& each) { return " with " + data_text(*each.rank, each.event); });
  }
  collective.balance += member.event.balance;
  if (++collective.arrived < member.event.members) return;
  if (collective.balance != 0) {
    refuse_collective(one, fmt::format("the sizes differ.\n  In {}, some rank sends another more or less than that one "
                                       "receives from it.",
                                       one.rank->text(one.event.function)));
  }
  collectives_.erase(member.event.id);
}

void Checker::refuse_collective(const RankEvent& seen, const std::string& what) {
  if (!spoilt_communicators_.insert(communicator_of(seen.event)).second) return;
  tell_mistake(fmt::format("in collective call {} on {}, {}", call_number(seen.event),
                           quote(seen.rank->text(seen.event.communicator)), what));
}

int Checker::conclude(const ProfiledRanks& ranks, bool job_ended_well) {
  for (const auto& [id, collective] : collectives_) {
    if (!job_ended_well) break;
    const RankEvent& first = collective.first;
    refuse_collective(first,
                      fmt::format("only {} of the {} ranks take part.\n  Rank {} calls {}.", collective.arrived,
                                  first.event.members, first.rank->number, first.rank->text(first.event.function)));
  }
  tell_findings(ranks, RowKind::mistake);
  tell_findings(ranks, RowKind::remark);
  return mistakes_;
}

// Ranks that found the same share a line.
void Checker::tell_findings(const ProfiledRanks& ranks, RowKind kind) {
  std::map<std::string, std::vector<const ProfiledRank*>> finders;
  for (const auto& entry : ranks) {
    entry.second.for_each_row(
        kind, [&](const std::string& text, const profiling::Totals&) { finders[text].push_back(&entry.second); });
  }
  int told = 0;
  for (const auto& [text, those] : finders) {
    if (kind == RowKind::mistake) {
      tell_mistake(fmt::format("in {}, {}", ranks_text(those), text));
    } else if (++told <= kMostTold) {
      tell_(fmt::format("check: note: in {}, {}", ranks_text(those), text));
    }
  }
}

void Checker::tell_mistake(const std::string& text) {
  if (++mistakes_ <= kMostTold) tell_("check: " + text);
  if (mistakes_ == kMostTold + 1) tell_("check: further mistakes are only counted.");
}

}  // namespace tessera::manager
