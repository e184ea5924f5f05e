// sodium_init is not called: these functions work without it, and probing the processor for faster ones would be the
// slowest step of opening the transport.
#include "plugins/transport-tcp/connect/handshake.hpp"

#include <sodium/crypto_auth_hmacsha256.h>
#include <sodium/crypto_scalarmult.h>
#include <sodium/crypto_verify_32.h>
#include <sodium/randombytes.h>
#include <sodium/utils.h>

namespace tessera::tcp {
namespace {

template <class... Parts>
Proof prove(const Key& key, const Parts&... parts) {
  crypto_auth_hmacsha256_state state;
  crypto_auth_hmacsha256_init(&state, key.data(), key.size());
  (crypto_auth_hmacsha256_update(&state, reinterpret_cast<const unsigned char*>(&parts), sizeof parts), ...);
  Proof proof;
  crypto_auth_hmacsha256_final(&state, proof.data());
  return proof;
}

Proof proof_of(Hello hello, const Key& key, tessera_process callee, const Ip& called_at) {
  hello.proof = {};
  return prove(key, 'H', hello, callee, called_at.bytes);
}

Proof proof_of(Welcome welcome, const Key& key, const Hello& hello) {
  welcome.proof = {};
  return prove(key, 'W', hello.proof, welcome);
}

bool are_equal(const Proof& one, const Proof& other) { return crypto_verify_32(one.data(), other.data()) == 0; }

}  // namespace

Key random_key() {
  Key key;
  randombytes_buf(key.data(), key.size());
  return key;
}

std::uint64_t random_id() {
  std::uint64_t id = 0;
  randombytes_buf(&id, sizeof id);
  return id | 1;
}

void Hello::sign(const Key& key, tessera_process callee, const Ip& called_at) {
  nonce = random_id();
  proof = proof_of(*this, key, callee, called_at);
}

bool Hello::is_genuine(const Key& key, tessera_process callee, const Ip& called_at) const {
  return magic == kMagic && are_equal(proof, proof_of(*this, key, callee, called_at)) &&
         protection <= Protection::chacha20_poly1305;
}

void Welcome::sign(const Key& key, const Hello& hello) { proof = proof_of(*this, key, hello); }

bool Welcome::is_genuine(const Key& key, const Hello& hello) const {
  return are_equal(proof, proof_of(*this, key, hello));
}

KeyExchange::KeyExchange(Protection protection) : is_needed_(is_encrypted(protection)) {
  if (!is_needed_) return;
  randombytes_buf(secret_.data(), secret_.size());
  crypto_scalarmult_base(share_.data(), secret_.data());
}

KeyExchange::~KeyExchange() { sodium_memzero(secret_.data(), secret_.size()); }

// The Welcome's proof covers both greetings.
std::optional<TrafficKeys> KeyExchange::finish(const Key& key, const Share& peers,
                                               const Welcome& signed_welcome) const {
  if (!is_needed_) return TrafficKeys{};
  Share shared;
  if (crypto_scalarmult(shared.data(), secret_.data(), peers.data()) != 0) return std::nullopt;
  const TrafficKeys keys{prove(key, '>', shared, signed_welcome.proof), prove(key, '<', shared, signed_welcome.proof)};
  sodium_memzero(shared.data(), shared.size());
  return keys;
}

}  // namespace tessera::tcp
