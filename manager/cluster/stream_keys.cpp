#include "manager/cluster/stream_keys.hpp"

#include <sodium.h>

#include <array>

namespace tessera::manager {
namespace {

constexpr std::size_t kIdSize = 16;
constexpr std::size_t kNonceSize = 32;

struct Key {
  Key() = default;
  Key(const Key&) = delete;
  Key& operator=(const Key&) = delete;
  ~Key() { sodium_memzero(bytes.data(), bytes.size()); }

  std::array<std::uint8_t, crypto_kx_SESSIONKEYBYTES> bytes{};
};

const std::uint8_t* octets(std::string_view text) { return reinterpret_cast<const std::uint8_t*>(text.data()); }

void start_sodium() {
  if (sodium_init() < 0) throw std::runtime_error("libsodium cannot start");
}

std::string random_bytes(std::size_t size) {
  start_sodium();
  std::string bytes(size, '\0');
  randombytes_buf(bytes.data(), size);
  return bytes;
}

// Keyed BLAKE2b. The sender's role keeps an end from being played its own messages.
void derive(Key& key, const StreamSecret& secret, const std::string& nonces, bool leader_sends) {
  const std::string input = (leader_sends ? "tessera stream, leader  " : "tessera stream, follower") + nonces;
  if (secret.key.size() != crypto_generichash_KEYBYTES) throw ProtocolError("a stream's key is malformed");
  crypto_generichash(key.bytes.data(), key.bytes.size(), octets(input), input.size(), octets(secret.key),
                     secret.key.size());
}

std::unique_ptr<Cipher> cipher_for(const StreamSecret& secret, StreamRole role, const std::string& callers_nonce,
                                   const std::string& answerers_nonce) {
  if (callers_nonce.size() != kNonceSize || answerers_nonce.size() != kNonceSize)
    throw ProtocolError("a nonce is malformed");
  Key sending;
  Key receiving;
  derive(sending, secret, callers_nonce + answerers_nonce, role == StreamRole::leader);
  derive(receiving, secret, callers_nonce + answerers_nonce, role != StreamRole::leader);
  return std::make_unique<Cipher>(sending.bytes.data(), receiving.bytes.data());
}

}  // namespace

StreamSecret StreamSecret::random() { return {random_bytes(kIdSize), random_bytes(crypto_generichash_KEYBYTES)}; }

Task<> exchange_keys(Channel& channel, StreamRole role, std::optional<Munge> munge) {
  static_assert(crypto_kx_SECRETKEYBYTES == sizeof(Key::bytes) && crypto_kx_PUBLICKEYBYTES == sizeof(Key::bytes));
  start_sodium();
  Key public_key;
  Key secret_key;
  crypto_kx_keypair(public_key.bytes.data(), secret_key.bytes.data());
  Frame ours = service::framed(service::kHandshake);
  ours.body.assign(public_key.bytes.begin(), public_key.bytes.end());
  if (munge) ours.body = munge->sign(ours.body);
  co_await channel.send(std::move(ours));
  const Frame frame = co_await channel.receive();
  std::string theirs = service::body_of(frame, service::kHandshake);
  if (munge) theirs = munge->verify(theirs);

  Key sending;
  Key receiving;
  const auto session_keys = role == StreamRole::leader ? crypto_kx_client_session_keys : crypto_kx_server_session_keys;
  if (theirs.size() != crypto_kx_PUBLICKEYBYTES ||
      session_keys(receiving.bytes.data(), sending.bytes.data(), public_key.bytes.data(), secret_key.bytes.data(),
                   octets(theirs)) != 0) {
    throw ProtocolError("a public key is malformed");
  }
  co_await channel.start_encrypting(std::make_unique<Cipher>(sending.bytes.data(), receiving.bytes.data()));
}

Task<> rekey_as_caller(Channel& channel, StreamSecret secret, StreamRole role) {
  const service::Resume request{secret.id, role != StreamRole::leader, random_bytes(kNonceSize)};
  co_await channel.send(service::framed(request));
  const Frame answer = co_await channel.receive();
  co_await channel.start_encrypting(
      cipher_for(secret, role, request.nonce, service::body_of(answer, service::kHandshake)));
}

Task<> rekey_as_answerer(Channel& channel, StreamSecret secret, StreamRole role, service::Resume request) {
  Frame answer = service::framed(service::kHandshake);
  answer.body = random_bytes(kNonceSize);
  std::unique_ptr<Cipher> cipher = cipher_for(secret, role, request.nonce, answer.body);
  co_await channel.send(std::move(answer));
  co_await channel.start_encrypting(std::move(cipher));
}

}  // namespace tessera::manager
