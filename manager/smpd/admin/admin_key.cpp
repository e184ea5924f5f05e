#include "manager/smpd/admin/admin_key.hpp"

#include <fmt/format.h>
#include <sodium.h>

#include <algorithm>
#include <cctype>
#include <span>
#include <stdexcept>

#include "manager/net/network.hpp"
#include "support/text.hpp"

namespace tessera::manager {
namespace {

constexpr std::string_view kKeyTag = "tessera-admin-key";
constexpr std::string_view kEnrolmentTag = "tessera-enrolment";
constexpr std::string_view kPersonalEnrolmentTag = "tessera-personal-enrolment";
constexpr std::size_t kMaxKeyName = 100;
constexpr std::size_t kFingerprintBytes = 8;

// The first byte of secretbox's nonce. Each key seals one of each.
enum class Sealed : std::uint8_t { order, outcome };

struct Transcript {
  std::string purpose;
  std::string challenge;
  std::string nonce;
  std::string sealed;
};

void start_sodium() {
  if (sodium_init() < 0) throw std::runtime_error("libsodium cannot start");
}

const std::uint8_t* bytes_in(std::string_view text) { return reinterpret_cast<const std::uint8_t*>(text.data()); }
std::uint8_t* room_in(std::string& text) { return reinterpret_cast<std::uint8_t*>(text.data()); }

std::string to_hex(std::span<const std::uint8_t> bytes) {
  std::string text(2 * bytes.size() + 1, '\0');
  sodium_bin2hex(text.data(), text.size(), bytes.data(), bytes.size());
  text.pop_back();
  return text;
}

bool from_hex(std::string_view text, KeyBytes& bytes) {
  return text.size() == 2 * bytes.size() &&
         sodium_hex2bin(bytes.data(), bytes.size(), text.data(), text.size(), nullptr, nullptr, nullptr) == 0;
}

bool is_key_name(std::string_view name) {
  const auto is_allowed = [](unsigned char character) {
    return std::isalnum(character) != 0 ||
           std::string_view("@._-").find(static_cast<char>(character)) != std::string_view::npos;
  };
  return !name.empty() && name.size() <= kMaxKeyName && name[0] != '-' && std::ranges::all_of(name, is_allowed);
}

KeyBytes keyed_hash(const KeyBytes& key, std::string_view text) {
  start_sodium();
  KeyBytes hash{};
  crypto_generichash(hash.data(), hash.size(), bytes_in(text), text.size(), key.data(), key.size());
  return hash;
}

struct SigningPair {
  explicit SigningPair(const AdminKey& key) {
    const KeyBytes seed = keyed_hash(key.seed, "Tessera admin key: signing");
    crypto_sign_seed_keypair(public_key.data(), secret_key.data(), seed.data());
  }

  KeyBytes public_key{};
  std::array<std::uint8_t, crypto_sign_SECRETKEYBYTES> secret_key{};
};

std::string signed_part(const service::SignedOrder& order, std::string_view challenge) {
  return wire::encode(Transcript{"Tessera order: signature", std::string(challenge), order.nonce, order.sealed});
}

std::string seal_box(const KeyBytes& key, Sealed kind, const std::string& plain) {
  const std::array<std::uint8_t, crypto_secretbox_NONCEBYTES> nonce{static_cast<std::uint8_t>(kind)};
  std::string sealed(plain.size() + crypto_secretbox_MACBYTES, '\0');
  crypto_secretbox_easy(room_in(sealed), bytes_in(plain), plain.size(), nonce.data(), key.data());
  return sealed;
}

std::string open_box(const KeyBytes& key, Sealed kind, std::string_view sealed, const char* complaint) {
  if (sealed.size() < crypto_secretbox_MACBYTES) throw PeerError(complaint);
  const std::array<std::uint8_t, crypto_secretbox_NONCEBYTES> nonce{static_cast<std::uint8_t>(kind)};
  std::string plain(sealed.size() - crypto_secretbox_MACBYTES, '\0');
  if (crypto_secretbox_open_easy(room_in(plain), bytes_in(sealed), sealed.size(), nonce.data(), key.data()) != 0)
    throw PeerError(complaint);
  return plain;
}

}  // namespace

Enrolment Enrolment::parse(std::string_view text) {
  const std::vector<std::string> words = split(text, ' ');
  Enrolment enrolment;
  if (words.size() != 4 || (words[0] != kEnrolmentTag && words[0] != kPersonalEnrolmentTag) || !is_key_name(words[1]) ||
      !from_hex(words[2], enrolment.public_key) || !from_hex(words[3], enrolment.secret)) {
    throw std::runtime_error("that is not the line which \"mpictl key export\" prints");
  }
  enrolment.name = words[1];
  enrolment.is_personal = words[0] == kPersonalEnrolmentTag;
  return enrolment;
}

std::string Enrolment::text() const {
  return fmt::format("{} {} {} {}", is_personal ? kPersonalEnrolmentTag : kEnrolmentTag, name, to_hex(public_key),
                     to_hex(secret));
}

std::string Enrolment::fingerprint() const { return to_hex(std::span(public_key).first(kFingerprintBytes)); }

AdminKey AdminKey::generate(std::string name) {
  if (!is_key_name(name)) {
    throw std::runtime_error(fmt::format(
        "a key's name has at most {} letters, digits and the signs @ . _ -, and no dash first", kMaxKeyName));
  }
  start_sodium();
  AdminKey key{std::move(name)};
  randombytes_buf(key.seed.data(), key.seed.size());
  return key;
}

AdminKey AdminKey::parse(std::string_view text) {
  const std::vector<std::string> words = split(text, ' ');
  AdminKey key;
  if (words.size() != 3 || words[0] != kKeyTag || !is_key_name(words[1]) || !from_hex(words[2], key.seed))
    throw std::runtime_error("that is no admin's key");
  key.name = words[1];
  return key;
}

std::string AdminKey::text() const { return fmt::format("{} {} {}", kKeyTag, name, to_hex(seed)); }

Enrolment AdminKey::enrolment(bool is_personal) const {
  return {name, is_personal, SigningPair(*this).public_key, keyed_hash(seed, "Tessera admin key: enrolment")};
}

std::string new_challenge() {
  start_sodium();
  std::string challenge(sizeof(KeyBytes), '\0');
  randombytes_buf(challenge.data(), challenge.size());
  return challenge;
}

OrderCipher::OrderCipher(const Enrolment& enrolment, std::string_view challenge, std::string_view nonce)
    : key_(keyed_hash(enrolment.secret, wire::encode(Transcript{"Tessera order: cipher", std::string(challenge),
                                                                std::string(nonce), ""}))) {}

std::string OrderCipher::seal(const service::Order& order) const {
  return seal_box(key_, Sealed::order, wire::encode(order));
}

std::string OrderCipher::seal(const service::Outcome& outcome) const {
  return seal_box(key_, Sealed::outcome, wire::encode(outcome));
}

service::Order OrderCipher::open_order(std::string_view sealed) const {
  return wire::decode<service::Order>(
      open_box(key_, Sealed::order, sealed, "holds a damaged copy of this key.\n  Enrol it there again: smpd -enrol"));
}

service::Outcome OrderCipher::open_outcome(std::string_view sealed) const {
  return wire::decode<service::Outcome>(
      open_box(key_, Sealed::outcome, sealed, "gave an answer that no node with this key could have given."));
}

service::SignedOrder sign_order(const AdminKey& key, std::string_view challenge, const service::Order& order) {
  const SigningPair pair(key);
  service::SignedOrder result{{pair.public_key.begin(), pair.public_key.end()}, new_challenge()};
  result.sealed = OrderCipher(key.enrolment(false), challenge, result.nonce).seal(order);
  const std::string text = signed_part(result, challenge);
  result.signature.resize(crypto_sign_BYTES);
  crypto_sign_detached(room_in(result.signature), nullptr, bytes_in(text), text.size(), pair.secret_key.data());
  return result;
}

const Enrolment& signer_of(const service::SignedOrder& order, std::string_view challenge,
                           const std::vector<Enrolment>& enrolled) {
  const auto found = std::ranges::find(enrolled, order.public_key, [](const Enrolment& each) {
    return std::string(each.public_key.begin(), each.public_key.end());
  });
  if (found == enrolled.end()) throw PeerError("has not enrolled this key.\n  As root there: smpd -enrol");
  start_sodium();
  const std::string text = signed_part(order, challenge);
  if (order.signature.size() != crypto_sign_BYTES ||
      crypto_sign_verify_detached(bytes_in(order.signature), bytes_in(text), text.size(), found->public_key.data()) !=
          0) {
    throw PeerError("got an order that was altered, or was signed for another connection.");
  }
  return *found;
}

}  // namespace tessera::manager
