// For the rows of api/datatypes.api.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "mpi/objects/datatype.hpp"
#include "mpi/objects/datatypes/constructors.hpp"
#include "mpi/objects/operation.hpp"

namespace tessera::mpi::bindings {

// From the C type of a count.
template <class Count>
constexpr datatypes::Form form_of(Count /*count*/) {
  return sizeof(Count) > sizeof(int) ? datatypes::Form::large : datatypes::Form::plain;
}

std::vector<std::optional<int>> to_distribution_blocks(std::span<const int> dargs);

void close_datatype(Datatype& type);
void name_datatype(Datatype& type, std::string_view name);

// A recipe, sorted into the arrays of MPI_Type_get_contents.
struct Contents {
  std::vector<std::int64_t> integers;
  std::vector<std::int64_t> addresses;
  std::vector<std::int64_t> large_counts;
  std::vector<Ref<const Datatype>> types;
};

struct Room {
  std::int64_t integers;
  std::int64_t addresses;
  std::int64_t large_counts;
  std::int64_t types;
};

// `form` is that of the asking call.
Room envelope_of(const Datatype& type, datatypes::Form form);
Contents contents_of(const Datatype& type, datatypes::Form form, Room room);

// These give the new position in the packed buffer.
std::int64_t pack(const Buffer& data, void* packed, std::int64_t size, std::int64_t position);
std::int64_t unpack(const void* packed, std::int64_t size, std::int64_t position, const Buffer& data);
std::int64_t pack_external(const void* data, std::int64_t count, const Datatype& type, void* packed, std::int64_t size,
                           std::int64_t position);
std::int64_t unpack_external(const void* packed, std::int64_t size, std::int64_t position, void* data,
                             std::int64_t count, const Datatype& type);

std::string_view to_external32(const char* datarep, const char* name);

void reduce_local(const void* in, void* inout, std::int64_t count, const Datatype& type, const Operation& op);

}  // namespace tessera::mpi::bindings
