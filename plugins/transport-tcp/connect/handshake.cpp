// sodium_init is not called: these functions have one implementation only, and probing the processor for the others
// would be the slowest step of opening the transport.
#include "plugins/transport-tcp/connect/handshake.hpp"

#include <sodium/crypto_auth_hmacsha256.h>
#include <sodium/crypto_verify_32.h>
#include <sodium/randombytes.h>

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

Proof proof_of(const Hello& hello, const Key& key, tessera_process callee, const Ip& called_at) {
  return prove(key, 'H', hello.magic, hello.caller, hello.nonce, callee, called_at.bytes);
}

bool are_equal(const Proof& one, const Proof& other) { return crypto_verify_32(one.data(), other.data()) == 0; }

}  // namespace

Key random_key() {
  Key key;
  randombytes_buf(key.data(), key.size());
  return key;
}

Hello Hello::make(const Key& key, tessera_process caller, tessera_process callee, const Ip& called_at) {
  Hello hello{kMagic, caller};
  randombytes_buf(&hello.nonce, sizeof hello.nonce);
  hello.proof = proof_of(hello, key, callee, called_at);
  return hello;
}

bool Hello::is_genuine(const Key& key, tessera_process callee, const Ip& called_at) const {
  return magic == kMagic && are_equal(proof, proof_of(*this, key, callee, called_at));
}

Welcome Welcome::make(const Key& key, const Hello& hello, bool follows_own_call) {
  const std::uint64_t flag = follows_own_call ? 1 : 0;
  return {flag, prove(key, 'W', hello.proof, flag)};
}

bool Welcome::is_genuine(const Key& key, const Hello& hello) const {
  return are_equal(proof, prove(key, 'W', hello.proof, follows_own_call));
}

}  // namespace tessera::tcp
