// MPI_Status. As in MPICH, its hidden words hold the low half of the count of bytes, and then the high half above a
// bit that tells of cancellation. In Open MPI's, a word for cancellation comes before the two halves.
#pragma once

#include <mpi.h>

#include <abi_traits.hpp>
#include <cstdint>

#include "mpi/bindings/arguments/numbers.hpp"
#include "mpi/engine/progress/request.hpp"

namespace tessera::mpi::bindings {

inline void require_status(const MPI_Status* status, const char* name) {
  if (status != MPI_STATUS_IGNORE) require_pointer(status, name);
}

template <class CStatus>
CStatus& real_status(CStatus* status, const char* name) {
  if (status == MPI_STATUS_IGNORE) fail(ErrorClass::arg, "argument {} is MPI_STATUS_IGNORE", name);
  return pointee(status, name);
}

inline constexpr int kLowWord = abi::kStatusHasCancelledWord ? 1 : 0;
inline constexpr int kCancelledBits = abi::kStatusHasCancelledWord ? 0 : 1;

inline Status to_status(const MPI_Status& status) {
  const auto low = static_cast<std::uint32_t>(status.MPI_internal[kLowWord]);
  const auto high = static_cast<std::uint32_t>(status.MPI_internal[kLowWord + 1]);
  int source = status.MPI_SOURCE;
  if (source == MPI_PROC_NULL || source == MPI_ANY_SOURCE) source = source == MPI_PROC_NULL ? kProcNull : kAnySource;
  return {source, status.MPI_TAG == MPI_ANY_TAG ? kAnyTag : status.MPI_TAG,
          std::uint64_t{high >> kCancelledBits} << 32 | low,
          abi::kStatusHasCancelledWord ? status.MPI_internal[0] != 0 : (high & 1) != 0};
}

inline void put_count(MPI_Status& destination, const Status& status) {
  const std::uint64_t bytes = status.bytes;
  const int cancelled = status.cancelled ? 1 : 0;
  if (abi::kStatusHasCancelledWord) destination.MPI_internal[0] = cancelled;
  destination.MPI_internal[kLowWord] = static_cast<int>(bytes);
  destination.MPI_internal[kLowWord + 1] =
      static_cast<int>(bytes >> 32 << kCancelledBits) | (cancelled & kCancelledBits);
}

// MPI_ERROR is left alone, as the standard asks.
inline void put_status(MPI_Status* destination, const Status& status) {
  if (destination == MPI_STATUS_IGNORE) return;
  destination->MPI_SOURCE = from_rank(status.source);
  destination->MPI_TAG = status.tag == kAnyTag ? MPI_ANY_TAG : status.tag;
  put_count(*destination, status);
}

// A status whose count and cancellation a call may change.
class EditedStatus : public Status {
 public:
  explicit EditedStatus(MPI_Status& original) : Status(to_status(original)), original_(original) {}
  ~EditedStatus() { put_count(original_, *this); }
  EditedStatus(const EditedStatus&) = delete;
  EditedStatus& operator=(const EditedStatus&) = delete;

 private:
  MPI_Status& original_;
};

}  // namespace tessera::mpi::bindings
