// Collectives on the library's own plain values, as in `co_await allgather(call, bytes_of(mine), blocks_of(all))`.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "mpi/services/collectives/collectives.hpp"

namespace tessera::mpi {

template <class T>
requires std::is_trivially_copyable_v<T> Buffer bytes_of(const T& value) {
  return Buffer::contiguous(&value, sizeof value);
}

template <class T>
requires std::is_trivially_copyable_v<T> Buffer bytes_of(const std::vector<T>& values) {
  return Buffer::contiguous(values.data(), values.size() * sizeof(T));
}

// The vector must have its full size already.
template <class T>
requires std::is_trivially_copyable_v<T> Blocks blocks_of(const std::vector<T>& values, std::size_t per_rank = 1) {
  return Blocks::packed(values.data(), per_rank * sizeof(T));
}

// In place, and so not for intercommunicators.
Task allreduce(const CollectiveCall& call, std::span<std::int64_t> values, PredefinedOperation operation);
inline Task allreduce(const CollectiveCall& call, std::int64_t& value, PredefinedOperation operation) {
  return allreduce(call, std::span(&value, 1), operation);
}

// For bytes whose number only their owner knows.
Task bcast_text(CollectiveCall call, std::string& text, int root);
Task allgather_texts(CollectiveCall call, std::string mine, std::vector<std::string>& all);

}  // namespace tessera::mpi
