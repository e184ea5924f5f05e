#include "plugins/transport-tcp/records/cipher.hpp"

#include <sodium/crypto_kdf.h>

#include <algorithm>
#include <cstring>

namespace tessera::tcp {

Cipher::Cipher(Protection protection, const TrafficKey& key) : key_(key) {
  if (protection == Protection::aes_256_gcm) aead_ = make_aes_256_gcm();
  if (protection == Protection::chacha20_poly1305) aead_ = make_chacha20_poly1305();
}

void Cipher::seal(std::span<const std::byte> plain, std::byte* sealed) {
  if (aead_) return aead_->seal(next_nonce(), plain, sealed);
  std::fill_n(std::ranges::copy(plain, sealed).out, kTagBytes, std::byte{});
}

bool Cipher::open(const std::byte* sealed, std::span<std::byte> plain) {
  if (aead_) return aead_->open(next_nonce(), sealed, plain);
  std::copy_n(sealed, plain.size(), plain.data());
  return true;
}

Nonce Cipher::next_nonce() {
  if (records_ % kRecordsPerKey == 0) {
    TrafficKey current;
    crypto_kdf_derive_from_key(current.data(), current.size(), records_ / kRecordsPerKey, "records", key_.data());
    aead_->set_key(current);
  }
  Nonce nonce{};
  std::memcpy(nonce.data(), &records_, sizeof records_);
  ++records_;
  return nonce;
}

}  // namespace tessera::tcp
