#pragma once

#include <gtest/gtest.h>

#include <random>

#include "party.hpp"

namespace tessera::conformance {

using Messages = std::vector<Message>;

// Sends until the link has had no room for a while, and gives what was posted.
inline Messages fill(Party& from, Party::Peer& to) {
  Messages posted;
  while (to.has_room) {
    while (to.has_room) from.post(to, posted.emplace_back(Message{pattern(to.limits.frame, posted.size())}));
    from.settle();
  }
  return posted;
}

class Transport : public testing::Test {
 protected:
  void TearDown() override {
    EXPECT_EQ(a.peer(b).failures, std::vector<std::string>{});
    EXPECT_EQ(b.peer(a).failures, std::vector<std::string>{});
  }

  bool arrive_at_b(const Messages& messages) {
    return poll_until({&a, &b}, [&] { return b.peer(a).received.size() >= messages.size(); }) &&
           b.peer(a).received == messages;
  }

  void establish() {
    a.post(b, {"first"});
    ASSERT_TRUE(arrive_at_b({{"first"}}));
    b.peer(a).received.clear();
    a.settle();
    b.settle();
  }

  Party a;
  Party b;
  std::mt19937_64 random{1};
};

}  // namespace tessera::conformance
