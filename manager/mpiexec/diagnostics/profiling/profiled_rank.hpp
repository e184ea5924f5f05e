#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "manager/protocol/profile_messages.hpp"

namespace tessera::manager {

// What mpiexec has heard of one rank. Texts are valid UTF-8.
struct ProfiledRank {
  std::int32_t process = 0;
  std::string number;  // "3", or "3 of spawn 1"
  std::string node;
  std::string program;
  std::vector<RowText> rows;
  RankSummary summary;

  const std::string& text(profiling::RowIndex row) const {
    static const std::string none;
    return row < rows.size() ? rows[row].text : none;
  }

  // Calls `visit(text, totals)`.
  template <class Visit>
  void for_each_row(profiling::RowKind kind, const Visit& visit) const {
    for (std::size_t row = 0; row < rows.size() && row < summary.totals.size(); ++row) {
      if (rows[row].kind == kind) visit(rows[row].text, summary.totals[row]);
    }
  }
};

// By process.
using ProfiledRanks = std::map<std::int32_t, ProfiledRank>;

}  // namespace tessera::manager
