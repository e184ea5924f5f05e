// Fortran's integers for the handles that are pointers in C.
#pragma once

#include <mpi.h>

#include <algorithm>
#include <array>

#include "mpi/bindings/handles/encoding.hpp"

namespace tessera::mpi::fortran {

using bindings::from_integer;

// C's handles for the length of one call. Hundreds of entry points use these, so their code is not inlined.
template <class Handle>
class Handles {
 public:
  Handles(const Handles&) = delete;
  Handles& operator=(const Handles&) = delete;

  Handle* data() { return handles_; }

 protected:
  // Reads `from` now, and writes to `to` at the end. Either may be null.
  [[gnu::noinline]] Handles(const MPI_Fint* from, MPI_Fint* to, int count)
      : to_(to), count_(std::max(count, 0)), handles_(count_ > kFew ? new Handle[count_] : few_.data()) {
    for (int each = 0; each < count_; ++each) handles_[each] = from ? from_integer<Handle>(from[each]) : nullptr;
  }
  [[gnu::noinline]] ~Handles() {
    for (int each = 0; to_ != nullptr && each < count_; ++each) {
      // An output that the call has not written is null, which is no handle where those are addresses.
      if (!abi::kHandlesAreAddresses || handles_[each] != nullptr) to_[each] = bindings::to_integer(handles_[each]);
    }
    if (count_ > kFew) delete[] handles_;
  }

 private:
  static constexpr int kFew = 16;

  std::array<Handle, kFew> few_;
  MPI_Fint* to_;
  int count_;
  Handle* handles_;
};

template <class Handle>
struct InputHandles : Handles<Handle> {
  InputHandles(const MPI_Fint* integers, int count) : Handles<Handle>(integers, nullptr, count) {}
};

template <class Handle>
struct OutputHandles : Handles<Handle> {
  OutputHandles(MPI_Fint* integers, int count) : Handles<Handle>(nullptr, integers, count) {}
};

template <class Handle>
struct ChangedHandles : Handles<Handle> {
  ChangedHandles(MPI_Fint* integers, int count) : Handles<Handle>(integers, integers, count) {}
};

// These tell how much of an array counts. The call itself reports a null communicator, or one without a topology.
bool is_root(MPI_Fint comm, int root);
int peer_count(MPI_Fint comm);
struct NeighborCounts {
  int sources = 0;
  int destinations = 0;
};
NeighborCounts neighbor_counts(MPI_Fint comm);

}  // namespace tessera::mpi::fortran
