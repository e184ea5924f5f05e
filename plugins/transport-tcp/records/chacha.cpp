#include <sodium/core.h>
#include <sodium/crypto_aead_chacha20poly1305.h>

#include <stdexcept>

#include "plugins/transport-tcp/records/aead.hpp"

namespace tessera::tcp {
namespace {

class ChaCha final : public Aead {
 public:
  void set_key(const TrafficKey& key) override { key_ = key; }

  void seal(const Nonce& nonce, std::span<const std::byte> plain, std::byte* sealed) override {
    crypto_aead_chacha20poly1305_ietf_encrypt(reinterpret_cast<unsigned char*>(sealed), nullptr,
                                              reinterpret_cast<const unsigned char*>(plain.data()), plain.size(),
                                              nullptr, 0, nullptr, nonce.data(), key_.data());
  }

  bool open(const Nonce& nonce, const std::byte* sealed, std::span<std::byte> plain) override {
    return crypto_aead_chacha20poly1305_ietf_decrypt(reinterpret_cast<unsigned char*>(plain.data()), nullptr, nullptr,
                                                     reinterpret_cast<const unsigned char*>(sealed),
                                                     plain.size() + kTagBytes, nullptr, 0, nonce.data(),
                                                     key_.data()) == 0;
  }

 private:
  TrafficKey key_{};
};

}  // namespace

std::unique_ptr<Aead> make_chacha20_poly1305() {
  if (sodium_init() < 0) throw std::runtime_error("libsodium does not start");
  return std::make_unique<ChaCha>();
}

}  // namespace tessera::tcp
