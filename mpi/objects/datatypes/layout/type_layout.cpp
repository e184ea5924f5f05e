#include "mpi/objects/datatypes/layout/type_layout.hpp"

#include "mpi/objects/datatypes/layout/walk.hpp"

namespace tessera::mpi {
namespace {

struct RunCollector {
  void run(std::int64_t at, std::int64_t size) {
    if (!runs.empty() && runs.back().end() == at) {
      runs.back().size += size;
    } else {
      runs.push_back({at, size});
    }
  }

  void strided(std::int64_t at, std::int64_t stride, std::int64_t count, std::int64_t size) {
    for (std::int64_t block = 0; block < count; ++block) run(at + block * stride, size);
  }

  void listed(std::int64_t at, const std::int64_t* displacements, std::int64_t count, std::int64_t size) {
    for (std::int64_t block = 0; block < count; ++block) run(at + displacements[block], size);
  }

  std::vector<Run>& runs;
};

}  // namespace

void TypeLayout::append_runs(std::size_t offset, std::size_t bytes, std::vector<Run>& runs) const {
  RunCollector collector{runs};
  Walk{collector}.elements(element_, extent_, static_cast<std::int64_t>(offset), static_cast<std::int64_t>(bytes));
}

}  // namespace tessera::mpi
