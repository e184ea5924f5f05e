#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "manager/mpiexec/diagnostics/deadlock/explanation.hpp"
#include "support/printable.hpp"

namespace tessera::manager::deadlock {
namespace {

using Kind = waits::Operation::Kind;

constexpr std::size_t kMostLines = 40;
constexpr std::size_t kMostTransfers = 4;
// Two ranks are clearer one by one than as "the next rank".
constexpr std::size_t kFewestForPattern = 3;
constexpr char kPeerMark = '\0';

struct Peer {
  std::size_t place;
  int rank_in_communicator;
};

// A rank's state. The text has a mark for each peer, so that ranks which differ only in those can be folded.
struct Sketch {
  std::size_t place = 0;
  std::string text;
  std::vector<Peer> peers;
  std::int64_t seconds = 0;
};

std::string call_site(const waits::Thread& thread, const SourcePlaces& places) {
  for (const waits::CodeAddress& caller : thread.callers) {
    const auto place = places.find(caller);
    if (place != places.end() && !place->second.line.empty()) return " at " + place->second.line;
  }
  if (thread.callers.empty()) return {};
  const waits::CodeAddress& caller = thread.callers.front();
  const std::string address =
      fmt::format("{}+{:#x}", caller.file.substr(caller.file.find_last_of("/\\") + 1), caller.offset);
  const auto place = places.find(caller);
  if (place == places.end() || place->second.function.empty()) return " at " + address;
  return fmt::format(" in {} ({})", place->second.function, address);
}

class Sketcher {
 public:
  Sketcher(const RankIndex& rank_index, const SourcePlaces& places) : rank_index_(rank_index), places_(places) {}

  Sketch sketch(std::size_t place) {
    const RankState& rank = rank_index_[place];
    if (!rank.is_waiting())
      return {place, rank.has_ended ? "ended" : "running, or waiting in MPI for less than a second", {}};
    Sketch sketch{place, {}, {}, rank.report.threads.front().seconds};
    for (const waits::Thread& thread : rank.report.threads) {
      if (!sketch.text.empty()) sketch.text += "; another thread: ";
      sketch.text += printable((thread.call.empty() ? "MPI" : thread.call) + call_site(thread, places_));
      if (thread.is_in_fence) {
        sketch.text += absent_from(thread.call, "", [&] { return rank_index_.world_of(place); });
      } else if (is_collective(thread)) {
        add_collective(sketch, thread);
      } else {
        add_transfers(sketch, thread);
      }
    }
    return sketch;
  }

 private:
  bool is_in(std::size_t place, const std::string& call, const std::string& key) const {
    return std::ranges::any_of(rank_index_[place].report.threads, [&](const waits::Thread& thread) {
      return thread.call == call &&
             (key.empty() || thread.transfers.empty() || thread.transfers.front().communicator == key);
    });
  }

  template <class Members>
  const std::string& absent_from(const std::string& call, const std::string& key, const Members& members) {
    static const std::string kNobody;
    const Ranks all = members();
    if (all.empty()) return kNobody;
    const auto [entry, is_new] = absences_.try_emplace(fmt::format("{} {} {}", call, key, all.front()));
    if (!is_new) return entry->second;
    Ranks absent = all;
    std::erase_if(absent, [&](std::size_t member) { return is_in(member, call, key); });
    return entry->second = absent.empty() ? "" : ", without " + rank_index_.name(absent);
  }

  // The communicator of a window or a file is not one that the program knows.
  void add_collective(Sketch& sketch, const waits::Thread& thread) {
    const waits::Communicator& comm =
        communicator_of(rank_index_[sketch.place].report, thread.transfers.front().communicator);
    if (!thread.call.starts_with("MPI_Win_") && !thread.call.starts_with("MPI_File_"))
      sketch.text += ", on " + name_of(comm);
    const std::string& absent = absent_from(thread.call, comm.key, [&] { return rank_index_.members_of(comm); });
    sketch.text += absent.empty() ? ", waiting for " + peer_of(thread.transfers.front(), sketch) : absent;
  }

  void add_transfers(Sketch& sketch, const waits::Thread& thread) const {
    for (std::size_t index = 0; index < std::min(thread.transfers.size(), kMostTransfers); ++index) {
      const waits::Operation& transfer = thread.transfers[index];
      const std::string peer = peer_of(transfer, sketch);
      const std::string tag = transfer.tag == waits::kAny ? "any tag" : fmt::format("tag {}", transfer.tag);
      sketch.text += index == 0 ? ", " : " and ";
      if (transfer.kind == Kind::one_sided) {
        sketch.text += "waiting for the window at " + peer;
        break;
      }
      if (transfer.kind == Kind::part_of_collective) {
        sketch.text += "in a collective with " + peer;
      } else {
        sketch.text += (transfer.kind == Kind::send ? "sending to " : "receiving from ") + peer + " with " + tag;
      }
      const bool is_last = index + 1 == std::min(thread.transfers.size(), kMostTransfers);
      if (is_last || thread.transfers[index + 1].communicator != transfer.communicator) {
        sketch.text += " on " + name_of(communicator_of(rank_index_[sketch.place].report, transfer.communicator));
      }
    }
    if (thread.transfers.size() > kMostTransfers) sketch.text += ", and more";
  }

  std::string peer_of(const waits::Operation& transfer, Sketch& sketch) const {
    if (transfer.peer_rank == waits::kAny) return "any rank";
    const std::optional<std::size_t> place = rank_index_.find(transfer.peer);
    if (!place) return fmt::format("rank {} of another job", transfer.peer.rank);
    sketch.peers.push_back({*place, transfer.peer_rank});
    return {kPeerMark};
  }

  const RankIndex& rank_index_;
  const SourcePlaces& places_;
  std::map<std::string, std::string> absences_;
};

std::string own_name(const RankIndex& rank_index, const Sketch& /*sketch*/, const Peer& peer) {
  const bool is_renumbered = peer.rank_in_communicator != rank_index[peer.place].rank;
  return rank_index.name(peer.place) +
         (is_renumbered ? fmt::format(" ({} in the communicator)", peer.rank_in_communicator) : "");
}

// Counted round the ring of all ranks.
std::string relative_name(const RankIndex& rank_index, const Sketch& sketch, const Peer& peer) {
  const RankState& own = rank_index[sketch.place];
  if (rank_index[peer.place].world != own.world) return own_name(rank_index, sketch, peer);
  const int ahead = (rank_index[peer.place].rank - own.rank + own.world_size) % own.world_size;
  if (ahead == 0) return "itself";
  if (ahead == 1) return "the next rank";
  if (ahead == own.world_size - 1) return "the previous rank";
  return 2 * ahead <= own.world_size ? fmt::format("the rank {} above", ahead)
                                     : fmt::format("the rank {} below", own.world_size - ahead);
}

struct Fold {
  Ranks ranks;
  std::int64_t seconds = 0;  // the least
};

using Folds = std::map<std::string, Fold>;

// Moves into `folds` those that read alike, with peers named in this way, if there are enough of them.
template <class Name>
void fold(const RankIndex& rank_index, std::vector<Sketch>& sketches, Name name, std::size_t fewest, Folds& folds) {
  std::map<std::string, std::vector<Sketch>> alike;
  for (Sketch& sketch : sketches) {
    std::string text;
    auto peer = sketch.peers.begin();
    for (const char letter : sketch.text)
      text += letter == kPeerMark ? name(rank_index, sketch, *peer++) : std::string{letter};
    alike[text].push_back(std::move(sketch));
  }
  sketches.clear();
  for (auto& [text, group] : alike) {
    for (Sketch& sketch : group) {
      if (group.size() < fewest) {
        sketches.push_back(std::move(sketch));
        continue;
      }
      Fold& into = folds[text];
      into.seconds = into.ranks.empty() ? sketch.seconds : std::min(into.seconds, sketch.seconds);
      into.ranks.insert(std::ranges::upper_bound(into.ranks, sketch.place), sketch.place);
    }
  }
}

}  // namespace

std::string name_of(const waits::Communicator& comm) {
  if (comm.name.starts_with("MPI_COMM_")) return printable(comm.name);
  if (!comm.name.empty()) return '"' + printable(comm.name) + '"';
  std::int64_t size = 0;
  for (const waits::Communicator::Run& run : comm.members) size += run.count;
  return size > 1 ? fmt::format("a communicator of {} ranks", size) : "an unnamed communicator";
}

bool is_collective(const waits::Thread& thread) {
  const auto is_part = [](const waits::Operation& transfer) { return transfer.kind == Kind::part_of_collective; };
  return !thread.transfers.empty() && !thread.call.starts_with("MPI_Wait") &&
         std::ranges::all_of(thread.transfers, is_part);
}

Lines describe_states(const RankIndex& rank_index, const SourcePlaces& places, bool is_live) {
  Sketcher sketcher(rank_index, places);
  std::vector<Sketch> sketches;
  for (std::size_t place = 0; place < rank_index.size(); ++place) {
    Sketch& sketch = sketches.emplace_back(sketcher.sketch(place));
    const std::string& reason = rank_index[place].report.reason_for_progress;
    if (rank_index[place].is_waiting() && !reason.empty()) sketch.text += "; " + printable(reason);
  }
  Folds folds;
  fold(rank_index, sketches, own_name, kFewestForPattern, folds);
  fold(rank_index, sketches, relative_name, kFewestForPattern, folds);
  fold(rank_index, sketches, own_name, 1, folds);

  std::map<std::size_t, std::string> in_order;
  for (const auto& [text, group] : folds) {
    const std::string time = is_live && group.seconds > 0 ? fmt::format(", for {} s", group.seconds) : "";
    in_order[group.ranks.front()] = fmt::format("{}{}: {}", rank_index.name(group.ranks), time, text);
  }
  Lines lines;
  for (auto& entry : in_order) {
    if (lines.size() < kMostLines) lines.push_back(std::move(entry.second));
  }
  if (in_order.size() > kMostLines) lines.push_back(fmt::format("and {} more states", in_order.size() - kMostLines));
  return lines;
}

}  // namespace tessera::manager::deadlock
