#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "manager/smpd/admin/messages.hpp"

// An admin's key, and what it does to an order.
//
// The Ed25519 signature shows who gave the order. A node cannot make one, so root on one node has no power over
// another. The node also holds a secret that is derived from the key, under which the order and its outcome are
// encrypted. So somebody who has only the shared password can neither read an order nor pose as a node that obeyed.
namespace tessera::manager {

using KeyBytes = std::array<std::uint8_t, 32>;

// What a node holds of a key.
struct Enrolment {
  // Both are one line. Throws std::runtime_error, which quotes nothing.
  static Enrolment parse(std::string_view text);
  std::string text() const;
  std::string fingerprint() const;

  std::string name;
  bool is_personal = false;  // an ordinary account holds the key
  KeyBytes public_key{};
  KeyBytes secret{};
};

struct AdminKey {
  // These throw as above.
  static AdminKey generate(std::string name);
  static AdminKey parse(std::string_view text);
  std::string text() const;
  Enrolment enrolment(bool is_personal) const;

  std::string name;
  KeyBytes seed{};
};

std::string new_challenge();

// One order and its outcome. What is wrong with a peer's message throws PeerError or ProtocolError.
class OrderCipher {
 public:
  OrderCipher(const Enrolment& enrolment, std::string_view challenge, std::string_view nonce);

  std::string seal(const service::Order& order) const;
  std::string seal(const service::Outcome& outcome) const;
  service::Order open_order(std::string_view sealed) const;
  service::Outcome open_outcome(std::string_view sealed) const;

 private:
  KeyBytes key_{};
};

service::SignedOrder sign_order(const AdminKey& key, std::string_view challenge, const service::Order& order);
// The one whose key has signed it for this challenge. Throws PeerError if there is none.
const Enrolment& signer_of(const service::SignedOrder& order, std::string_view challenge,
                           const std::vector<Enrolment>& enrolled);

}  // namespace tessera::manager
