// Authenticated encryption, from libraries.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

namespace tessera::tcp {

using TrafficKey = std::array<std::uint8_t, 32>;
using Nonce = std::array<std::uint8_t, 12>;
constexpr std::size_t kTagBytes = 16;

// The sealed form is as long as the plaintext and the tag, which comes last.
class Aead {
 public:
  virtual ~Aead() = default;

  virtual void set_key(const TrafficKey& key) = 0;
  virtual void seal(const Nonce& nonce, std::span<const std::byte> plain, std::byte* sealed) = 0;
  // If it is false, `plain` holds nothing of use.
  [[nodiscard]] virtual bool open(const Nonce& nonce, const std::byte* sealed, std::span<std::byte> plain) = 0;
};

// These throw if the library refuses.
std::unique_ptr<Aead> make_aes_256_gcm();
std::unique_ptr<Aead> make_chacha20_poly1305();

// Without the processor's help, AES is slower than ChaCha20, and its timing may betray the key.
bool has_aes_instructions();

}  // namespace tessera::tcp
