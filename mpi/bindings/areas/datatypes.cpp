#include "mpi/bindings/areas/datatypes.hpp"

#include <array>

#include "mpi/bindings/arguments/buffers.hpp"
#include "mpi/bindings/arguments/strings.hpp"
#include "mpi/objects/datatypes/external32.hpp"
#include "mpi/objects/datatypes/shape_algebra.hpp"
#include "support/text.hpp"

namespace tessera::mpi::bindings {
namespace {

using datatypes::Form;

enum class Slot { integer, address, large_count };

// Where the recipe's number at `index` goes.
Slot slot_of(const Recipe& recipe, std::int64_t index) {
  const std::int64_t last = std::ssize(recipe.numbers) - 1;
  if (recipe.is_large) {
    if (recipe.combiner == Combiner::subarray) return index == 0 || index == last ? Slot::integer : Slot::large_count;
    const bool is_count = recipe.combiner != Combiner::darray || (index >= 3 && index < 3 + recipe.numbers[2]);
    return is_count ? Slot::large_count : Slot::integer;
  }
  switch (recipe.combiner) {
    case Combiner::hvector:
    case Combiner::hindexed_block:
      return index < 2 ? Slot::integer : Slot::address;
    case Combiner::hindexed:
    case Combiner::struct_:
      return index <= recipe.numbers[0] ? Slot::integer : Slot::address;
    case Combiner::resized:
      return Slot::address;
    default:
      return Slot::integer;
  }
}

std::vector<std::int64_t> with_abi_constants(const Recipe& recipe) {
  constexpr std::array kOrders{MPI_ORDER_C, MPI_ORDER_FORTRAN};
  constexpr std::array kDistributions{MPI_DISTRIBUTE_NONE, MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC};
  std::vector<std::int64_t> numbers = recipe.numbers;
  if (recipe.combiner != Combiner::subarray && recipe.combiner != Combiner::darray) return numbers;
  numbers.back() = kOrders[static_cast<std::size_t>(numbers.back())];
  if (recipe.combiner == Combiner::subarray) return numbers;
  const auto dimensions = static_cast<std::size_t>(numbers[2]);
  for (std::size_t axis = 0; axis < dimensions; ++axis) {
    std::int64_t& distribution = numbers[3 + dimensions + axis];
    distribution = kDistributions[static_cast<std::size_t>(distribution)];
    std::int64_t& block = numbers[3 + 2 * dimensions + axis];
    if (block == datatypes::kDefaultBlock) block = MPI_DISTRIBUTE_DFLT_DARG;
  }
  return numbers;
}

void check_room(const char* name, std::int64_t room, std::int64_t needed) {
  if (room < needed) fail(ErrorClass::arg, "argument {} is {}, but the datatype has {}", name, room, needed);
}

// The place of so many bytes in a packed buffer.
std::byte* place_in(const void* packed, const char* name, std::int64_t size, std::int64_t position,
                    std::int64_t bytes) {
  if (position < 0) reject(ErrorClass::arg, "position", position, "is negative");
  if (bytes == 0) return nullptr;
  if (packed == nullptr) fail(ErrorClass::buffer, "argument {} is a null pointer", name);
  if (bytes > size - position) {
    fail(ErrorClass::truncate, "the data take {} bytes from position {} on, but {} has only {} in all", bytes, position,
         name, size);
  }
  return displace(packed, position);
}

}  // namespace

std::vector<std::optional<int>> to_distribution_blocks(std::span<const int> dargs) {
  std::vector<std::optional<int>> blocks;
  for (const int darg : dargs) blocks.push_back(darg == MPI_DISTRIBUTE_DFLT_DARG ? std::nullopt : std::optional(darg));
  return blocks;
}

void close_datatype(Datatype& type) {
  if (type.is_predefined()) fail(ErrorClass::type, "argument datatype is a Fortran kind, which cannot be freed");
  type.attributes.clear();
}

void name_datatype(Datatype& type, std::string_view name) {
  name = name.substr(0, MPI_MAX_OBJECT_NAME - 1);
  type.name = name.substr(0, name.find_last_not_of(' ') + 1);
}

Room envelope_of(const Datatype& type, Form form) {
  const Recipe& recipe = type.recipe();
  if (recipe.is_large && form == Form::plain) {
    fail(ErrorClass::type, "the datatype was made by a large-count call, so only the large-count calls can decode it");
  }
  std::array<std::int64_t, 3> counts{};
  for (std::int64_t index = 0; index < std::ssize(recipe.numbers); ++index) {
    ++counts[static_cast<std::size_t>(slot_of(recipe, index))];
  }
  return {counts[0], counts[1], counts[2], std::ssize(recipe.types)};
}

Contents contents_of(const Datatype& type, Form form, Room room) {
  if (type.is_named()) fail(ErrorClass::type, "argument datatype is {}, which has no contents", type.name);
  const Room needed = envelope_of(type, form);
  check_room("max_integers", room.integers, needed.integers);
  check_room("max_addresses", room.addresses, needed.addresses);
  check_room("max_large_counts", room.large_counts, needed.large_counts);
  check_room("max_datatypes", room.types, needed.types);

  Contents contents;
  const std::array arrays{&contents.integers, &contents.addresses, &contents.large_counts};
  for (std::int64_t index = 0; const std::int64_t number : with_abi_constants(type.recipe())) {
    arrays[static_cast<std::size_t>(slot_of(type.recipe(), index++))]->push_back(number);
  }
  for (const Ref<const Datatype>& part : type.recipe().types) contents.types.push_back(datatypes::equivalent(*part));
  return contents;
}

std::int64_t pack(const Buffer& data, void* packed, std::int64_t size, std::int64_t position) {
  const auto bytes = static_cast<std::int64_t>(data.bytes);
  data.pack(0, place_in(packed, "outbuf", size, position, bytes), data.bytes);
  return position + bytes;
}

std::int64_t unpack(const void* packed, std::int64_t size, std::int64_t position, const Buffer& data) {
  const auto bytes = static_cast<std::int64_t>(data.bytes);
  data.unpack(0, place_in(packed, "inbuf", size, position, bytes), data.bytes);
  return position + bytes;
}

std::int64_t pack_external(const void* data, std::int64_t count, const Datatype& type, void* packed, std::int64_t size,
                           std::int64_t position) {
  check_buffer(data, count, type, "inbuf");
  const std::int64_t bytes = checked_product(count, external32::size_of(type));
  external32::encode(data, count, type, place_in(packed, "outbuf", size, position, bytes));
  return position + bytes;
}

std::int64_t unpack_external(const void* packed, std::int64_t size, std::int64_t position, void* data,
                             std::int64_t count, const Datatype& type) {
  check_buffer(data, count, type, "outbuf");
  const std::int64_t bytes = checked_product(count, external32::size_of(type));
  external32::decode(place_in(packed, "inbuf", size, position, bytes), static_cast<std::size_t>(bytes), data, count,
                     type);
  return position + bytes;
}

std::string_view to_external32(const char* datarep, const char* name) {
  const std::string_view text = to_text(datarep, name);
  if (lower_case(trim(text)) != "external32") {
    fail(ErrorClass::arg, R"(argument {} is "{}", but must be "external32")", name, text);
  }
  return text;
}

void reduce_local(const void* in, void* inout, std::int64_t count, const Datatype& type, const Operation& op) {
  op.check_for_reduction(type);
  check_buffer(in, count, type, "inbuf");
  check_buffer(inout, count, type, "inoutbuf");
  if (in == inout && count > 0) fail(ErrorClass::buffer, "arguments inbuf and inoutbuf are the same buffer");
  op.reduce(in, inout, count, type);
}

}  // namespace tessera::mpi::bindings
