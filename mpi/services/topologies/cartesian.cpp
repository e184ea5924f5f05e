#include "mpi/services/topologies/cartesian.hpp"

#include <limits>

#include "mpi/base/error.hpp"
#include "mpi/services/communicators/construction.hpp"
#include "mpi/services/topologies/placement.hpp"

namespace tessera::mpi {
namespace {

int wrap(std::int64_t coordinate, int extent) { return static_cast<int>((coordinate % extent + extent) % extent); }

}  // namespace

const Grid& Grid::of(const Communicator& comm) {
  return static_cast<const Grid&>(topology_of(comm, TopologyKind::cartesian));
}

Grid::Grid(std::vector<int> its_extents, std::vector<bool> its_periods, int own_rank)
    : Topology(TopologyKind::cartesian),
      extents(std::move(its_extents)),
      periods(std::move(its_periods)),
      rank_(own_rank) {
  for (int dimension = 0; dimension < dimensions(); ++dimension) {
    sources.push_back(neighbor(dimension, -1));
    sources.push_back(neighbor(dimension, 1));
  }
  destinations = sources;
}

std::vector<int> Grid::coordinates_of(int rank) const {
  std::vector<int> coordinates(extents.size());
  for (int dimension = dimensions() - 1; dimension >= 0; --dimension) {
    coordinates[dimension] = rank % extents[dimension];
    rank /= extents[dimension];
  }
  return coordinates;
}

int Grid::rank_at(std::span<const int> coordinates) const {
  int rank = 0;
  for (int dimension = 0; dimension < dimensions(); ++dimension) {
    const int extent = extents[dimension];
    const int coordinate = wrap(coordinates[dimension], extent);
    if (coordinate != coordinates[dimension] && !periods[dimension]) {
      fail(ErrorClass::arg, "coords[{}] is {}, and must be from 0 to {}", dimension, coordinates[dimension],
           extent - 1);
    }
    rank = rank * extent + coordinate;
  }
  return rank;
}

std::pair<int, int> Grid::shift(int dimension, int distance) const {
  if (dimension < 0 || dimension >= dimensions()) {
    fail(ErrorClass::arg, "direction is {}, but the grid has {} dimensions", dimension, dimensions());
  }
  return {neighbor(dimension, -std::int64_t{distance}), neighbor(dimension, distance)};
}

const Grid& Grid::fitting(int room) const {
  if (room < dimensions()) fail(ErrorClass::arg, "maxdims is {}, but the grid has {} dimensions", room, dimensions());
  return *this;
}

int Grid::neighbor(int dimension, std::int64_t distance) const {
  std::vector<int> coordinates = coordinates_of(rank_);
  const std::int64_t moved = coordinates[dimension] + distance;
  coordinates[dimension] = wrap(moved, extents[dimension]);
  return coordinates[dimension] == moved || periods[dimension] ? rank_at(coordinates) : kProcNull;
}

std::int64_t grid_size(std::span<const int> extents) {
  std::int64_t size = 1;
  for (const int extent : extents) {
    if (extent < 0) fail(ErrorClass::dims, "a dimension is {}, and must not be negative", extent);
    size *= extent;
    if (size > std::numeric_limits<int>::max()) fail(ErrorClass::dims, "the grid has more nodes than an int can count");
  }
  return size;
}

Ref<Communicator> create_grid(Communicator& comm, std::span<const int> extents, std::vector<bool> periods) {
  Ref<Communicator> made = first_ranks(comm, grid_size(extents));
  if (made) {
    made->topology = make_ref<Grid>(std::vector(extents.begin(), extents.end()), std::move(periods), made->rank());
  }
  return made;
}

Ref<Communicator> create_subgrid(Communicator& comm, const std::vector<bool>& kept) {
  const Grid& grid = Grid::of(comm);
  std::vector<int> corner = grid.coordinates_of(comm.rank());
  std::vector<int> extents;
  std::vector<bool> periods;
  for (int dimension = 0; dimension < grid.dimensions(); ++dimension) {
    if (!kept[dimension]) continue;
    corner[dimension] = 0;
    extents.push_back(grid.extents[dimension]);
    periods.push_back(grid.periods[dimension]);
  }
  Ref<Communicator> made = split_by_color(comm, grid.rank_at(corner), comm.rank());
  made->topology = make_ref<Grid>(std::move(extents), std::move(periods), made->rank());
  return made;
}

}  // namespace tessera::mpi
