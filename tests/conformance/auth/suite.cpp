// The promises of auth.h, one a test. A plugin that stores a secret is given one with each handshake, and any other
// takes its credentials from its settings.
#include <gtest/gtest.h>
#include <tessera/auth.h>

#include <algorithm>
#include <array>
#include <functional>
#include <list>
#include <random>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

#include "harness.hpp"

namespace tessera::conformance {
namespace {

constexpr const char* kSecret = "correct horse battery staple";
constexpr int kMaxMessages = 64;

using Key = std::vector<std::uint8_t>;
using Transcript = std::vector<std::string>;  // the caller's messages have the even places

const char* usual_secret() { return table_under_test<tessera_auth>().store_secret != nullptr ? kSecret : nullptr; }

class Side {
 public:
  explicit Side(tessera_auth_role role, const char* secret = usual_secret(), const std::string& binding = "greetings",
                const Texts& settings = {})
      : host_(settings) {
    const tessera_auth_setup setup{sizeof setup, role, binding.data(), binding.size(), secret};
    handshake_ = calls_.begin(host_.table(), &setup, &error);
    if (handshake_ == nullptr) throw std::runtime_error(error.message);
  }
  Side(const Side&) = delete;
  Side& operator=(const Side&) = delete;
  ~Side() { calls_.end(handshake_); }

  std::string hear(const std::string& message) {
    tessera_auth_step step{.size = sizeof step};
    progress = calls_.step(handshake_, message.data(), message.size(), &step, &error);
    EXPECT_LE(step.message_size, std::size_t{TESSERA_AUTH_MESSAGE_MAX});
    EXPECT_TRUE(step.message_size != 0 || !goes_on());
    EXPECT_TRUE(goes_on() || accepts() || error.message[0] != '\0') << "it does not say why it refuses";
    send_key.assign(std::begin(step.send_key), std::end(step.send_key));
    receive_key.assign(std::begin(step.receive_key), std::end(step.receive_key));
    return step.message_size == 0 ? "" : std::string(static_cast<const char*>(step.message), step.message_size);
  }

  bool goes_on() const { return progress == TESSERA_AUTH_CONTINUE; }
  bool accepts() const { return progress == TESSERA_AUTH_ACCEPTED; }

  tessera_auth_progress progress = TESSERA_AUTH_CONTINUE;
  tessera_error error{};
  Key send_key;
  Key receive_key;

 private:
  tessera_auth calls_ = table_under_test<tessera_auth>();
  TestHost host_;
  tessera_handshake* handshake_ = nullptr;
};

struct Conversation {
  // Passes one message on. False once there is none left to pass.
  bool advance(const std::function<void(std::string&)>& tamper = nullptr) {
    Side& side = said.size() % 2 == 0 ? caller : answerer;
    if (!side.goes_on() || said.size() >= kMaxMessages) return false;
    std::string message = side.hear(said.empty() ? "" : said.back());
    if (message.empty()) return false;
    if (tamper) tamper(message);
    said.push_back(std::move(message));
    return true;
  }

  void finish() {
    while (advance()) {
    }
  }

  bool succeeded() const { return caller.accepts() && answerer.accepts(); }

  Side caller{TESSERA_AUTH_CALLER};
  Side answerer{TESSERA_AUTH_ANSWERER};
  Transcript said;
};

Transcript honest_transcript() {
  Conversation honest;
  honest.finish();
  return honest.said;
}

TEST(Auth, TwoSidesAgreeOnAKeyForEachDirection) {
  Conversation talk;
  talk.finish();
  ASSERT_TRUE(talk.succeeded()) << talk.caller.error.message << talk.answerer.error.message;
  EXPECT_EQ(talk.caller.send_key, talk.answerer.receive_key);
  EXPECT_EQ(talk.caller.receive_key, talk.answerer.send_key);
  EXPECT_NE(talk.caller.send_key, talk.caller.receive_key);
}

TEST(Auth, InterleavedHandshakesEachGetNewKeys) {
  std::list<Conversation> talks(50);
  for (int round = 0; round <= kMaxMessages; ++round) {
    for (Conversation& talk : talks) talk.advance();
  }
  std::set<Key> keys;
  for (const Conversation& talk : talks) {
    ASSERT_TRUE(talk.succeeded());
    keys.insert({talk.caller.send_key, talk.caller.receive_key});
  }
  EXPECT_EQ(keys.size(), 2 * talks.size());
}

TEST(Auth, WrongCredentialsAreDeniedOnBothSides) {
  SCOPED_TRACE("a plugin that takes no secret needs WRONG_SETTINGS that name other credentials");
  const char* const secret = wrong_settings().empty() ? "correct horse battery stable" : usual_secret();
  Conversation talk{.caller = Side(TESSERA_AUTH_CALLER, secret, "greetings", wrong_settings())};
  talk.finish();
  EXPECT_EQ(talk.caller.progress, TESSERA_AUTH_DENIED);
  EXPECT_EQ(talk.answerer.progress, TESSERA_AUTH_DENIED);
}

TEST(Auth, DifferentGreetingsFail) {
  Conversation talk{.caller = Side(TESSERA_AUTH_CALLER, usual_secret(), "other greetings")};
  talk.finish();
  EXPECT_FALSE(talk.caller.accepts());
  EXPECT_FALSE(talk.answerer.accepts());
}

TEST(Auth, NeitherSecretNorKeyCrossesTheWire) {
  Conversation talk;
  talk.finish();
  for (const std::string& message : talk.said) {
    EXPECT_EQ(message.find(kSecret), std::string::npos);
    for (const Key& key : {talk.caller.send_key, talk.caller.receive_key}) {
      EXPECT_EQ(message.find(std::string(key.begin(), key.end())), std::string::npos);
    }
  }
}

TEST(Auth, AReplayConvincesNeitherSide) {
  const Transcript recorded = honest_transcript();
  Conversation later;
  later.caller.hear("");
  for (std::size_t index = 0; index < recorded.size(); ++index) {
    Side& listener = index % 2 == 0 ? later.answerer : later.caller;
    if (listener.goes_on()) listener.hear(recorded[index]);
  }
  EXPECT_FALSE(later.caller.accepts());
  EXPECT_FALSE(later.answerer.accepts());
}

TEST(Auth, ACallersOwnWordsDoNotConvinceIt) {
  Side caller(TESSERA_AUTH_CALLER);
  std::string echo;
  for (int count = 0; caller.goes_on() && count < kMaxMessages; ++count) echo = caller.hear(echo);
  EXPECT_FALSE(caller.accepts());
}

TEST(Auth, AnAlteredMessageFailsTheHandshake) {
  const Transcript sample = honest_transcript();
  std::mt19937 random(1);
  for (std::size_t target = 0; target < sample.size(); ++target) {
    for (int trial = 0; trial < 100; ++trial) {
      Conversation talk;
      while (talk.said.size() < target) ASSERT_TRUE(talk.advance());
      talk.advance([&](std::string& message) {
        char& byte = message[random() % message.size()];
        if (trial % 10 == 0) {
          message.resize(random() % message.size());
        } else {
          byte = static_cast<char>(byte ^ (1 << (random() % 8)));
        }
      });
      talk.finish();
      ASSERT_FALSE(talk.succeeded()) << "message " << target << ", trial " << trial;
    }
  }
}

TEST(Auth, GarbageIsRefusedAndAHandshakeMayEndAnywhere) {
  const Transcript sample = honest_transcript();
  std::mt19937 random(2);
  for (std::size_t target = 0; target < sample.size(); ++target) {
    for (const std::size_t size : std::array<std::size_t, 4>{0, 1, sample[target].size(), TESSERA_AUTH_MESSAGE_MAX}) {
      Conversation talk;
      while (talk.said.size() <= target) ASSERT_TRUE(talk.advance());
      std::string noise(size, '\0');
      std::generate(noise.begin(), noise.end(), [&] { return static_cast<char>(random()); });
      Side& listener = target % 2 == 0 ? talk.answerer : talk.caller;
      listener.hear(noise);
      EXPECT_FALSE(listener.accepts());
    }
  }
}

}  // namespace
}  // namespace tessera::conformance
