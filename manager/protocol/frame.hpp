#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>

namespace tessera::manager {

// What the other end sent makes no sense, or a message is too large to send.
class ProtocolError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// One message, still encoded. Types below kFirstServiceType pass between a job's controller and its agents, and smpd
// relays them unread.
struct Frame {
  static constexpr std::uint8_t kFirstServiceType = 128;
  static constexpr std::size_t kMaxBody = std::size_t{4} << 20;

  std::uint8_t type = 0;
  std::string body;
};

// On a byte stream each body follows its size (three bytes, the lowest first) and its type.
struct FrameHeader {
  std::array<std::uint8_t, 4> bytes{};

  // Both throw ProtocolError for a body of more than kMaxBody.
  static FrameHeader of(const Frame& frame);
  std::size_t body_size() const;

  std::uint8_t type() const { return bytes[3]; }
  std::span<char> as_chars() { return {reinterpret_cast<char*>(bytes.data()), bytes.size()}; }
};

// As it stands on a byte stream. Throws like FrameHeader::of.
std::string with_header(Frame frame);

}  // namespace tessera::manager
