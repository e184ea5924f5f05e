// The standard's reads and writes, in all their forms.
#pragma once

#include <cstdint>
#include <variant>

#include "mpi/engine/progress/request.hpp"
#include "mpi/services/files/io_operation.hpp"

namespace tessera::mpi::files {

struct Access {
  Direction direction;
  Elements elements;
};

// At an offset in etypes, or at a pointer, which then advances. A collective call at the shared one is in rank order.
enum class Pointer { individual, shared };
using Place = std::variant<std::int64_t, Pointer>;

Status access(File& file, Place place, const Access& what);
// The request is complete already.
Ref<Request> start_access(File& file, Place place, const Access& what);

Status access_all(File& file, Place place, const Access& what);
Ref<Request> start_access_all(File& file, Place place, const Access& what);
void begin_access_all(File& file, Place place, const Access& what);
Status end_access_all(File& file);

}  // namespace tessera::mpi::files
