#include "manager/protocol/wire.hpp"

namespace tessera::manager::wire {
namespace {

constexpr unsigned kMore = 0x80;
constexpr unsigned kBitsPerByte = 7;

[[noreturn]] void malformed() { throw ProtocolError("a message is malformed"); }

}  // namespace

std::int64_t Reader::number(std::int64_t least, std::int64_t most) {
  std::uint64_t zigzag = 0;
  for (unsigned shift = 0;; shift += kBitsPerByte) {
    if (rest_.empty() || shift >= 64) malformed();
    const auto byte = static_cast<std::uint8_t>(rest_.front());
    rest_.remove_prefix(1);
    zigzag |= std::uint64_t{byte & ~kMore} << shift;
    if ((byte & kMore) == 0) break;
  }
  const auto value = static_cast<std::int64_t>((zigzag >> 1) ^ (0 - (zigzag & 1)));
  if (value < least || value > most) malformed();
  return value;
}

std::size_t Reader::count(std::size_t item_size) {
  const auto items = static_cast<std::size_t>(number(0, std::ssize(rest_)));
  if (items > rest_.size() || items * item_size > budget_) malformed();
  budget_ -= items * item_size;
  return items;
}

std::string_view Reader::text() {
  const std::size_t size = count(0);
  const std::string_view value = rest_.substr(0, size);
  rest_.remove_prefix(size);
  return value;
}

void Writer::number(std::int64_t value) {
  auto zigzag = (static_cast<std::uint64_t>(value) << 1) ^ static_cast<std::uint64_t>(value >> 63);
  for (; zigzag >= kMore; zigzag >>= kBitsPerByte) bytes_ += static_cast<char>(zigzag | kMore);
  bytes_ += static_cast<char>(zigzag);
}

void Writer::write(const std::string& value) {
  number(static_cast<std::int64_t>(value.size()));
  bytes_ += value;
}

}  // namespace tessera::manager::wire
