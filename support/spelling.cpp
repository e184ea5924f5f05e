#include "support/spelling.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "support/text.hpp"

namespace tessera {
namespace {

// Insertions, deletions, substitutions and swaps of neighbours each count as one.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> old(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    older.swap(old);
    old.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) row[j] = std::min(row[j], older[j - 2] + 1);
    }
  }
  return row.back();
}

// Whether `negative` starts with a negation, and is nearer to `other` without it.
bool negates(std::string_view negative, std::string_view other) {
  negative.remove_prefix(std::min(negative.find_first_not_of('-'), negative.size()));
  other.remove_prefix(std::min(other.find_first_not_of('-'), other.size()));
  constexpr auto kNegations = std::to_array<std::string_view>({"no", "un", "dis", "dont", "do-not", "skip"});
  return std::ranges::any_of(kNegations, [&](std::string_view prefix) {
    return negative.starts_with(prefix) && !other.starts_with(prefix) &&
           edit_distance(negative.substr(prefix.size()), other) < edit_distance(negative, other);
  });
}

}  // namespace

std::optional<std::string> nearest_name(std::string_view typed, const std::vector<std::string>& known) {
  const std::string word = lower_case(typed);
  std::size_t to_beat = std::clamp<std::size_t>((word.size() + 1) / 3, 1, 4) + 1;
  std::optional<std::string> nearest;
  for (const std::string& name : known) {
    const std::string candidate = lower_case(name);
    const std::size_t distance = edit_distance(word, candidate);
    if (distance < to_beat && !negates(word, candidate) && !negates(candidate, word)) {
      to_beat = distance;
      nearest = name;
    }
  }
  return nearest;
}

std::string did_you_mean(std::string_view typed, const std::vector<std::string>& known) {
  const auto nearest = nearest_name(typed, known);
  return nearest ? " Did you mean \"" + *nearest + "\"?" : "";
}

}  // namespace tessera
