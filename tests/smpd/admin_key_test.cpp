#include "manager/smpd/admin/admin_key.hpp"

#include <gtest/gtest.h>

#include "manager/net/network.hpp"

namespace tessera::manager {
namespace {

using service::Order;
using service::Outcome;
using service::SignedOrder;

class SignedOrders : public testing::Test {
 protected:
  AdminKey key_ = AdminKey::generate("ada");
  std::vector<Enrolment> enrolled_{AdminKey::generate("grace").enrolment(false),
                                   Enrolment::parse(key_.enrolment(false).text())};
  std::string challenge_ = new_challenge();
  Order order_{.host = "beta", .action = Order::Action::set_phrase, .value = "the new password"};
  SignedOrder sent_ = sign_order(AdminKey::parse(key_.text()), challenge_, order_);
};

TEST_F(SignedOrders, AnEnrolledKeyIsKnownByItsName) {
  const Enrolment& signer = signer_of(sent_, challenge_, enrolled_);
  EXPECT_EQ(signer.name, "ada");
  EXPECT_EQ(OrderCipher(signer, challenge_, sent_.nonce).open_order(sent_.sealed).value, order_.value);
}

TEST_F(SignedOrders, HoldOnlyForTheirChallenge) {
  EXPECT_THROW(signer_of(sent_, new_challenge(), enrolled_), PeerError);
}

TEST_F(SignedOrders, NoByteCanBeChangedOrCutOff) {
  for (const auto part :
       {&SignedOrder::public_key, &SignedOrder::nonce, &SignedOrder::sealed, &SignedOrder::signature}) {
    for (std::size_t place = 0; place < (sent_.*part).size(); ++place) {
      SignedOrder altered = sent_;
      (altered.*part)[place] ^= 1;
      EXPECT_THROW(signer_of(altered, challenge_, enrolled_), PeerError);
      (altered.*part).resize(place);
      EXPECT_THROW(signer_of(altered, challenge_, enrolled_), PeerError);
    }
  }
}

TEST_F(SignedOrders, WhatANodeHoldsCannotSign) {
  for (const KeyBytes& held : {enrolled_[1].secret, enrolled_[1].public_key}) {
    SignedOrder forged = sign_order({"ada", held}, challenge_, order_);
    forged.public_key = sent_.public_key;
    EXPECT_THROW(signer_of(forged, challenge_, enrolled_), PeerError);
  }
}

TEST_F(SignedOrders, WithoutTheEnrolmentNothingIsReadOrAnswered) {
  EXPECT_EQ(wire::encode(sent_).find(order_.value), std::string::npos);
  const OrderCipher strangers({.public_key = enrolled_[1].public_key}, challenge_, sent_.nonce);
  const OrderCipher admins(enrolled_[1], challenge_, sent_.nonce);
  EXPECT_THROW(strangers.open_order(sent_.sealed), PeerError);
  EXPECT_THROW(admins.open_outcome(strangers.seal(Outcome{true})), PeerError);
  EXPECT_THROW(admins.open_outcome(sent_.sealed), PeerError);
}

TEST_F(SignedOrders, AnOldOutcomeDoesNotAnswerANewOrder) {
  const std::string old = OrderCipher(enrolled_[1], challenge_, sent_.nonce).seal(Outcome{true});
  const SignedOrder again = sign_order(key_, challenge_, order_);
  EXPECT_THROW(OrderCipher(enrolled_[1], challenge_, again.nonce).open_outcome(old), PeerError);
}

TEST_F(SignedOrders, TheKeyItselfIsNoEnrolment) {
  EXPECT_THROW(Enrolment::parse(key_.text()), std::runtime_error);
  EXPECT_THROW(Enrolment::parse(enrolled_[1].text() + '0'), std::runtime_error);
  EXPECT_THROW(AdminKey::generate("two words"), std::runtime_error);
}

}  // namespace
}  // namespace tessera::manager
