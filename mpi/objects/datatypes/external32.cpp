#include "mpi/objects/datatypes/external32.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "mpi/base/error.hpp"
#include "mpi/objects/datatypes/named_types.hpp"
#include "mpi/objects/datatypes/signature.hpp"
#include "mpi/objects/operations/wide_numbers.hpp"

namespace tessera::mpi::external32 {
namespace {

static_assert(std::endian::native == std::endian::little);

template <class From, class To>
void convert_floating(const std::byte* from, std::byte* to) {
  From value;
  std::memcpy(&value, from, sizeof value);
  const auto converted = static_cast<To>(value);
  std::memcpy(to, &converted, sizeof converted);
}

// The bytes that would extend an integer whose most significant byte is this one.
std::byte extension_of(std::byte top, const NamedType& type) {
  const bool is_negative = type.encoding == Encoding::signed_integer && top >= std::byte{0x80};
  return is_negative ? std::byte{0xff} : std::byte{0};
}

void encode_number(const NamedType& type, const std::byte* native, std::byte* external) {
  const int size = type.external_part_size;
  if (type.encoding == Encoding::extended) {
    (type.part_size == 8 ? convert_floating<double, Quad> : convert_floating<long double, Quad>)(native, external);
    return std::reverse(external, external + size);
  }
  for (int index = size; index < type.part_size; ++index) {
    if (native[index] == extension_of(native[size - 1], type)) continue;
    fail(ErrorClass::conversion, "a value of {} does not fit the {} bytes that it has in external32", type.name, size);
  }
  std::reverse_copy(native, native + size, external);
}

void decode_number(const NamedType& type, const std::byte* external, std::byte* native) {
  const int size = type.external_part_size;
  if (type.encoding == Encoding::extended) {
    std::array<std::byte, sizeof(Quad)> quad;
    std::reverse_copy(external, external + size, quad.begin());
    if (type.part_size == 8) return convert_floating<Quad, double>(quad.data(), native);
    return convert_floating<Quad, long double>(quad.data(), native);
  }
  std::reverse_copy(external, external + size, native);
  std::fill(native + size, native + type.part_size, extension_of(external[0], type));
}

using Chunk = std::array<std::byte, 4096>;

// Calls `convert(named, numbers, offset)` for the packed data, at most a chunk at a time.
template <class Convert>
void for_each_chunk(const Datatype& type, std::int64_t count, const Convert& convert) {
  std::size_t offset = 0;
  datatypes::for_each_basic(type, count, [&](const Datatype& basic, std::int64_t left) {
    const NamedType& named = describe(basic.which());
    while (left > 0) {
      const std::int64_t basics = std::min(left, std::int64_t{sizeof(Chunk)} / basic.size());
      convert(named, static_cast<std::size_t>(basics * named.parts), offset);
      offset += static_cast<std::size_t>(basics * basic.size());
      left -= basics;
    }
  });
}

}  // namespace

std::int64_t size_of(const Datatype& type) {
  if (!type.is_system_dependent()) return type.size();
  std::int64_t size = 0;
  datatypes::for_each_basic(type, 1, [&](const Datatype& basic, std::int64_t count) {
    const NamedType& named = describe(basic.which());
    size += count * named.parts * named.external_part_size;
  });
  return size;
}

void encode(const void* base, std::int64_t count, const Datatype& type, std::byte* external) {
  const Buffer data = type.buffer(base, count);
  Chunk native;
  for_each_chunk(type, count, [&](const NamedType& named, std::size_t numbers, std::size_t offset) {
    data.pack(offset, native.data(), numbers * named.part_size);
    for (std::size_t number = 0; number < numbers; ++number, external += named.external_part_size) {
      encode_number(named, &native[number * named.part_size], external);
    }
  });
}

std::size_t decode(const std::byte* external, std::size_t available, void* base, std::int64_t count,
                   const Datatype& type) {
  const Buffer data = type.buffer(base, count);
  Chunk native;
  std::size_t stored = 0;
  for_each_chunk(type, count, [&](const NamedType& named, std::size_t wanted, std::size_t offset) {
    if (stored != offset) return;
    std::size_t numbers = std::min(wanted, available / named.external_part_size);
    numbers -= numbers % named.parts;
    for (std::size_t number = 0; number < numbers; ++number, external += named.external_part_size) {
      decode_number(named, external, &native[number * named.part_size]);
    }
    data.unpack(offset, native.data(), numbers * named.part_size);
    available -= numbers * named.external_part_size;
    stored += numbers * named.part_size;
  });
  return stored;
}

}  // namespace tessera::mpi::external32
