#include <gcrypt.h>
#include <sys/auxv.h>

#include <stdexcept>
#include <string>

#include "plugins/transport-tcp/records/aead.hpp"

namespace tessera::tcp {
namespace {

class Gcm final : public Aead {
 public:
  Gcm() {
    gcry_check_version(nullptr);  // Initialises the library, and leaves its options to the program.
    gcry_cipher_hd_t handle = nullptr;
    check(gcry_cipher_open(&handle, GCRY_CIPHER_AES256, GCRY_CIPHER_MODE_GCM, 0));
    handle_.reset(handle);
    // A system's policy may forbid some step, which would otherwise show only in the middle of a message.
    std::array<std::byte, kTagBytes> trial{};
    check(gcry_cipher_setkey(handle, TrafficKey{1}.data(), sizeof(TrafficKey)));
    check(gcry_cipher_setiv(handle, Nonce{}.data(), sizeof(Nonce)));
    check(gcry_cipher_encrypt(handle, trial.data(), trial.size(), nullptr, 0));
    check(gcry_cipher_gettag(handle, trial.data(), trial.size()));
  }

  void set_key(const TrafficKey& key) override { gcry_cipher_setkey(handle_.get(), key.data(), key.size()); }

  void seal(const Nonce& nonce, std::span<const std::byte> plain, std::byte* sealed) override {
    gcry_cipher_setiv(handle_.get(), nonce.data(), nonce.size());
    gcry_cipher_encrypt(handle_.get(), sealed, plain.size(), plain.data(), plain.size());
    gcry_cipher_gettag(handle_.get(), sealed + plain.size(), kTagBytes);
  }

  bool open(const Nonce& nonce, const std::byte* sealed, std::span<std::byte> plain) override {
    return gcry_cipher_setiv(handle_.get(), nonce.data(), nonce.size()) == 0 &&
           gcry_cipher_decrypt(handle_.get(), plain.data(), plain.size(), sealed, plain.size()) == 0 &&
           gcry_cipher_checktag(handle_.get(), sealed + plain.size(), kTagBytes) == 0;
  }

 private:
  static void check(gcry_error_t error) {
    if (error != 0) throw std::runtime_error(std::string("libgcrypt refuses AES-256-GCM: ") + gcry_strerror(error));
  }

  std::unique_ptr<gcry_cipher_handle, decltype(&gcry_cipher_close)> handle_{nullptr, gcry_cipher_close};
};

}  // namespace

std::unique_ptr<Aead> make_aes_256_gcm() { return std::make_unique<Gcm>(); }

bool has_aes_instructions() {
#if defined(__x86_64__)
  return __builtin_cpu_supports("aes") && __builtin_cpu_supports("pclmul");
#elif defined(__aarch64__)
  return (getauxval(AT_HWCAP) & (HWCAP_AES | HWCAP_PMULL)) == (HWCAP_AES | HWCAP_PMULL);
#else
  return false;
#endif
}

}  // namespace tessera::tcp
