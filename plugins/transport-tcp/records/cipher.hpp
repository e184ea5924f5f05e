#pragma once

#include "plugins/transport-tcp/records/aead.hpp"

namespace tessera::tcp {

// What follows a connection's handshake.
enum class Protection : std::uint8_t {
  local,  // the stream's own bytes, which never leave the node
  clear,  // records that are numbered and acknowledged, but not sealed
  aes_256_gcm,
  chacha20_poly1305,
};

constexpr bool is_encrypted(Protection protection) { return protection > Protection::clear; }

// Seals or opens the records of one direction of one connection. A record's number is its nonce, and is not sent, so
// one that is repeated, moved or follows a gap does not open.
class Cipher {
 public:
  // Far below the 2^38 bytes up to which TLS 1.3 trusts one AES-GCM key.
  static constexpr std::uint64_t kRecordsPerKey = 1 << 18;

  // Throws if the library refuses.
  Cipher(Protection protection, const TrafficKey& key);

  void seal(std::span<const std::byte> plain, std::byte* sealed);
  [[nodiscard]] bool open(const std::byte* sealed, std::span<std::byte> plain);

 private:
  Nonce next_nonce();

  std::unique_ptr<Aead> aead_;  // null in the clear, where the tag is zeroes
  TrafficKey key_;
  std::uint64_t records_ = 0;
};

}  // namespace tessera::tcp
