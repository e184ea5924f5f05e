#include <tessera/windows.hpp>

#include <bcrypt.h>
#include <cpuid.h>

#include <cstring>
#include <stdexcept>
#include <string>

#include "plugins/transport-tcp/records/aead.hpp"

namespace tessera::tcp {
namespace {

// CNG declares even its inputs as writable.
PUCHAR cng_bytes(const void* bytes) { return static_cast<PUCHAR>(const_cast<void*>(bytes)); }

void check_cng(NTSTATUS status) {
  if (!BCRYPT_SUCCESS(status))
    throw std::runtime_error("Windows refuses AES-256-GCM: status " + std::to_string(status));
}

// Opening it is slow, so it is kept.
BCRYPT_ALG_HANDLE gcm_provider() {
  static const BCRYPT_ALG_HANDLE kProvider = [] {
    BCRYPT_ALG_HANDLE provider = nullptr;
    check_cng(BCryptOpenAlgorithmProvider(&provider, BCRYPT_AES_ALGORITHM, nullptr, 0));
    check_cng(BCryptSetProperty(provider, BCRYPT_CHAINING_MODE, cng_bytes(BCRYPT_CHAIN_MODE_GCM),
                                sizeof BCRYPT_CHAIN_MODE_GCM, 0));
    return provider;
  }();
  return kProvider;
}

class Gcm final : public Aead {
 public:
  void set_key(const TrafficKey& key) override {
    BCRYPT_KEY_HANDLE handle = nullptr;
    BCryptGenerateSymmetricKey(provider_, &handle, nullptr, 0, cng_bytes(key.data()), sizeof key, 0);
    key_.reset(handle);
  }

  // What cannot be sealed goes as zeroes, which the peer rejects.
  void seal(const Nonce& nonce, std::span<const std::byte> plain, std::byte* sealed) override {
    if (!run(BCryptEncrypt, nonce, plain.data(), sealed, plain.size(), sealed + plain.size())) {
      std::memset(sealed, 0, plain.size() + kTagBytes);
    }
  }

  bool open(const Nonce& nonce, const std::byte* sealed, std::span<std::byte> plain) override {
    return run(BCryptDecrypt, nonce, sealed, plain.data(), plain.size(), sealed + plain.size());
  }

 private:
  bool run(decltype(&BCryptEncrypt) step, const Nonce& nonce, const std::byte* from, std::byte* to, std::size_t size,
           const std::byte* tag) {
    BCRYPT_AUTHENTICATED_CIPHER_MODE_INFO mode;
    BCRYPT_INIT_AUTH_MODE_INFO(mode);
    mode.pbNonce = cng_bytes(nonce.data());
    mode.cbNonce = sizeof nonce;
    mode.pbTag = cng_bytes(tag);
    mode.cbTag = kTagBytes;
    auto count = static_cast<ULONG>(size);
    return BCRYPT_SUCCESS(step(key_.get(), cng_bytes(from), count, &mode, nullptr, 0, cng_bytes(to), count, &count, 0));
  }

  BCRYPT_ALG_HANDLE provider_ = gcm_provider();
  std::unique_ptr<void, decltype(&BCryptDestroyKey)> key_{nullptr, BCryptDestroyKey};
};

}  // namespace

std::unique_ptr<Aead> make_aes_256_gcm() { return std::make_unique<Gcm>(); }

bool has_aes_instructions() {
  std::array<unsigned, 4> registers{};
  __get_cpuid(1, &registers[0], &registers[1], &registers[2], &registers[3]);
  return (registers[2] & bit_AES) != 0 && (registers[2] & bit_PCLMUL) != 0;
}

}  // namespace tessera::tcp
