#include "manager/mpiexec/diagnostics/profiling/profile.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <unordered_map>

#include "support/text.hpp"

namespace tessera::manager {
namespace {

using profiling::PeerRow;
using profiling::RowKind;
using profiling::Totals;

std::string with_three_digits(double value, const char* unit) {
  return fmt::format("{:.{}f} {}", value, value < 9.995 ? 2 : value < 99.95 ? 1 : 0, unit);
}

std::string percentage(std::int64_t part, std::int64_t whole) {
  return fmt::format("{:.1f}%", whole > 0 ? 100.0 * static_cast<double>(part) / static_cast<double>(whole) : 0.0);
}

std::string aligned(Table table) {
  table.rows.insert(table.rows.begin(), table.headings);
  std::vector<std::size_t> widths(table.headings.size());
  for (const auto& row : table.rows) {
    for (std::size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], row[column].size());
  }
  std::string text;
  for (const auto& row : table.rows) {
    text += fmt::format("\n  {:<{}}", row[0], widths[0]);
    for (std::size_t column = 1; column < row.size(); ++column)
      text += fmt::format("  {:>{}}", row[column], widths[column]);
  }
  return text;
}

}  // namespace

std::string time_text(std::int64_t nanoseconds) {
  if (nanoseconds < 1000) return fmt::format("{} ns", nanoseconds);
  const auto value = static_cast<double>(nanoseconds);
  if (value < 999.5e3) return with_three_digits(value / 1e3, "us");
  return value < 999.5e6 ? with_three_digits(value / 1e6, "ms") : with_three_digits(value / 1e9, "s");
}

std::string bytes_text(std::int64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  constexpr std::array kUnits{"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  double value = static_cast<double>(bytes) / 1024;
  std::size_t unit = 0;
  for (; value >= 1024; ++unit) value /= 1024;
  return with_three_digits(value, kUnits[unit]);
}

std::string ranks_text(const std::vector<const ProfiledRank*>& ranks) {
  std::vector<std::string> runs;
  for (std::size_t first = 0, last = 0; first < ranks.size(); first = ++last) {
    while (last + 1 < ranks.size() && ranks[last + 1]->process == ranks[last]->process + 1 &&
           !ranks[last + 1]->number.starts_with("0")) {
      ++last;
    }
    const std::string& low = ranks[first]->number;
    runs.push_back(first == last ? low : low.substr(0, low.find(' ')) + "-" + ranks[last]->number);
  }
  return (ranks.size() == 1 ? "rank " : "ranks ") + join(runs, ", ");
}

Profile::Profile(const ProfiledRanks& profiled) {
  for (const auto& [process, rank] : profiled) {
    if (!rank.summary.has_joined) continue;
    std::int64_t in_mpi = 0;
    rank.for_each_row(RowKind::function,
                      [&](const std::string&, const Totals& totals) { in_mpi += totals.nanoseconds; });
    // Threads that are in MPI together count twice.
    in_mpi = std::min(in_mpi, rank.summary.nanoseconds);
    ranks_.push_back({&rank, rank.summary.nanoseconds - in_mpi, in_mpi});
    total_time_ += rank.summary.nanoseconds;
  }
}

std::vector<Profile::Traffic> Profile::traffic() const {
  std::unordered_map<std::uint64_t, std::size_t> by_name;
  for (std::size_t index = 0; index < ranks_.size(); ++index) by_name[ranks_[index].profiled->summary.name] = index;
  std::vector<Traffic> all;
  for (std::size_t from = 0; from < ranks_.size(); ++from) {
    for (const PeerRow& peer : ranks_[from].profiled->summary.peers) {
      const auto to = by_name.find(peer.process);
      if (to != by_name.end()) all.push_back({from, to->second, peer.messages, peer.bytes});
    }
  }
  return all;
}

std::string Profile::overview() const {
  if (ranks_.empty()) return "No rank was seen to call MPI_Init.";
  std::int64_t longest = 0;
  std::int64_t in_mpi = 0;
  for (const Rank& rank : ranks_) {
    longest = std::max(longest, rank.computing + rank.in_mpi);
    in_mpi += rank.in_mpi;
  }
  return fmt::format("{} rank{} ran for {}, and spent {} of that in MPI.", ranks_.size(), ranks_.size() == 1 ? "" : "s",
                     time_text(longest), percentage(in_mpi, total_time_));
}

std::string Profile::imbalance() const {
  if (ranks_.size() < 2) return "";
  const auto [least, most] = std::ranges::minmax(ranks_, {}, &Rank::computing);
  std::int64_t mean = 0;
  for (const Rank& rank : ranks_) mean += rank.computing;
  mean /= std::ssize(ranks_);
  return fmt::format("Imbalance: rank {} computed for {}, {} above the mean of {}; rank {} for {}.",
                     most.profiled->number, time_text(most.computing), percentage(most.computing - mean, mean),
                     time_text(mean), least.profiled->number, time_text(least.computing));
}

std::vector<std::string> Profile::unfinished_calls() const {
  std::map<std::string, std::vector<const ProfiledRank*>> by_function;
  for (const Rank& rank : ranks_) {
    for (const profiling::Event& call : rank.profiled->summary.unfinished) {
      std::vector<const ProfiledRank*>& ranks = by_function[rank.profiled->text(call.function)];
      if (ranks.empty() || ranks.back() != rank.profiled) ranks.push_back(rank.profiled);
    }
  }
  std::vector<std::string> sentences;
  sentences.reserve(by_function.size());
  for (const auto& [function, ranks] : by_function) {
    sentences.push_back(fmt::format("{} never returned in {}.", function, ranks_text(ranks)));
  }
  return sentences;
}

Table Profile::time_table(RowKind kind, const char* heading) const {
  struct Sum {
    std::string name;
    Totals all;
    std::size_t ranks = 0;
    std::int64_t least = 0;
    std::int64_t most = 0;
    const ProfiledRank* slowest = nullptr;
  };
  std::map<std::string, Sum> by_name;
  for (const Rank& rank : ranks_) {
    rank.profiled->for_each_row(kind, [&](const std::string& name, const Totals& totals) {
      Sum& sum = by_name.try_emplace(name, Sum{name, {}, 0, totals.nanoseconds, -1, rank.profiled}).first->second;
      sum.all = {sum.all.calls + totals.calls, sum.all.nanoseconds + totals.nanoseconds, sum.all.bytes + totals.bytes};
      ++sum.ranks;
      sum.least = std::min(sum.least, totals.nanoseconds);
      if (totals.nanoseconds > sum.most) sum.slowest = rank.profiled;
      sum.most = std::max(sum.most, totals.nanoseconds);
    });
  }
  std::multimap<std::int64_t, const Sum*, std::greater<>> by_time;
  for (const auto& [name, sum] : by_name) by_time.emplace(sum.all.nanoseconds, &sum);

  Table table{{heading, "calls", "bytes", "share", "mean", "least", "most", "in rank"}, {}};
  for (const auto& [time, sum] : by_time) {
    table.rows.push_back({sum->name, std::to_string(sum->all.calls),
                          sum->all.bytes > 0 ? bytes_text(sum->all.bytes) : "-", percentage(time, total_time_),
                          time_text(time / std::ssize(ranks_)), time_text(sum->ranks == ranks_.size() ? sum->least : 0),
                          time_text(sum->most), sum->slowest->number});
  }
  return table;
}

Table Profile::transports() const {
  std::map<std::string, Totals> by_name;
  for (const Rank& rank : ranks_) {
    for (const PeerRow& peer : rank.profiled->summary.peers) {
      Totals& totals = by_name[rank.profiled->text(peer.transport)];
      totals.calls += peer.messages;
      totals.bytes += peer.bytes;
    }
  }
  Table table{{"transport", "messages", "bytes"}, {}};
  for (const auto& [name, totals] : by_name)
    table.rows.push_back({name, std::to_string(totals.calls), bytes_text(totals.bytes)});
  return table;
}

std::string Profile::text() const {
  std::string text = "profile: " + overview();
  if (ranks_.empty()) return text;
  text += aligned(functions());
  if (const Table carried = transports(); !carried.rows.empty()) text += "\n" + aligned(carried);
  if (ranks_.size() > 1) text += "\n\n  " + imbalance();
  for (const std::string& sentence : unfinished_calls()) text += "\n  " + sentence;
  return text;
}

}  // namespace tessera::manager
