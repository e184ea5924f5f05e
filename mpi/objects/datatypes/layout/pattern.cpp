#include "mpi/objects/datatypes/layout/pattern.hpp"

#include <algorithm>

namespace tessera::mpi {
namespace {

// Up to these sizes, a list takes in the runs of the lists in it, so that a struct of structs is walked as one.
constexpr std::size_t kMostEntriesToFlatten = 64;
constexpr std::size_t kMostRunsToTakeIn = 8;

bool are_alike(const Piece& left, const Piece& right) {
  if (left.size != right.size) return false;
  if (left.pattern == right.pattern) return true;
  if (!left.pattern || !right.pattern || !left.pattern->is_loop()) return false;
  return left.pattern->count == right.pattern->count && left.pattern->stride == right.pattern->stride &&
         are_alike(left.pattern->body, right.pattern->body);
}

bool are_evenly_spaced_equals(const std::vector<Piece>& pieces) {
  const std::int64_t stride = pieces[1].displacement - pieces[0].displacement;
  return std::ranges::adjacent_find(pieces, [stride](const Piece& one, const Piece& next) {
           return next.displacement - one.displacement != stride || !are_alike(one, next);
         }) == pieces.end();
}

std::vector<Piece> flattened(const std::vector<Piece>& pieces) {
  std::vector<Piece> flat;
  for (const Piece& piece : pieces) {
    const Pattern* const list = piece.pattern.get();
    if (list == nullptr || list->is_loop() || !list->patterns.empty() ||
        list->displacements.size() > kMostRunsToTakeIn) {
      flat.push_back(piece);
      continue;
    }
    for (std::size_t entry = 0; entry < list->displacements.size(); ++entry) {
      flat.push_back({piece.displacement + list->displacements[entry], list->starts[entry + 1] - list->starts[entry]});
    }
  }
  return flat;
}

void join_touching_runs(std::vector<Piece>& pieces) {
  std::size_t last = 0;
  for (std::size_t next = 1; next < pieces.size(); ++next) {
    Piece& kept = pieces[last];
    if (!kept.pattern && !pieces[next].pattern && kept.displacement + kept.size == pieces[next].displacement) {
      kept.size += pieces[next].size;
    } else if (++last != next) {
      pieces[last] = std::move(pieces[next]);
    }
  }
  pieces.resize(last + 1);
}

Piece make_list(const std::vector<Piece>& pieces) {
  const Piece& first = pieces.front();
  const bool has_patterns = std::ranges::any_of(pieces, [](const Piece& piece) { return bool{piece.pattern}; });
  Ref<Pattern> list = make_ref<Pattern>();
  list->displacements.reserve(pieces.size());
  list->starts.reserve(pieces.size() + 1);
  list->run_size = has_patterns ? 0 : first.size;
  std::int64_t size = 0;
  for (const Piece& piece : pieces) {
    list->displacements.push_back(piece.displacement - first.displacement);
    list->starts.push_back(size);
    if (has_patterns) list->patterns.push_back(piece.pattern);
    if (piece.size != first.size) list->run_size = 0;
    size += piece.size;
  }
  list->starts.push_back(size);
  return {first.displacement, size, std::move(list)};
}

}  // namespace

Piece repeat(const Piece& piece, std::int64_t count, std::int64_t stride) {
  if (count == 0 || piece.size == 0) return {};
  if (count == 1) return piece;
  if (!piece.pattern && stride == piece.size) return {piece.displacement, piece.size * count};

  Ref<Pattern> loop = make_ref<Pattern>();
  const Pattern* const inner = piece.pattern.get();
  if (inner != nullptr && inner->is_loop() && stride % inner->count == 0 && stride / inner->count == inner->stride) {
    loop->count = count * inner->count;
    loop->stride = inner->stride;
    loop->body = inner->body;
  } else {
    loop->count = count;
    loop->stride = stride;
    loop->body = {0, piece.size, piece.pattern};
  }
  return {piece.displacement, piece.size * count, std::move(loop)};
}

Piece concatenate(std::vector<Piece> pieces) {
  std::erase_if(pieces, [](const Piece& piece) { return piece.size == 0; });
  if (pieces.empty()) return {};
  if (pieces.size() > 1 && !are_evenly_spaced_equals(pieces)) {
    if (pieces.size() <= kMostEntriesToFlatten) pieces = flattened(pieces);
    join_touching_runs(pieces);
  }
  if (pieces.size() == 1) return pieces.front();
  if (!are_evenly_spaced_equals(pieces)) return make_list(pieces);
  return repeat(pieces[0], static_cast<std::int64_t>(pieces.size()), pieces[1].displacement - pieces[0].displacement);
}

}  // namespace tessera::mpi
