// What both built-in transports promise a process that outlives many others.
#include <gtest/gtest.h>
#include <malloc.h>

#include <filesystem>
#include <fstream>
#include <iterator>

#include "transport/party.hpp"

namespace tessera::conformance {
namespace {

struct Holdings {
  std::ptrdiff_t descriptors = std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
  std::ptrdiff_t shared_mappings = 0;
  std::size_t heap = mallinfo2().uordblks + mallinfo2().hblkhd;

  Holdings() {
    std::ifstream maps("/proc/self/maps");
    for (std::string line; std::getline(maps, line);)
      shared_mappings += line.find("memfd:") != std::string::npos ? 1 : 0;
  }
};

bool sleep_until(Party& party, const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  while (!condition() && std::chrono::steady_clock::now() < deadline) {
    if (!party.poll()) party.sleep(kPatience);
  }
  return condition();
}

void serve_a_client(Party& server, bool answers) {
  ForeignParty client;
  Party::Peer& peer = server.peer(client);
  for (int frame = 0; frame < 40; ++frame) client.post(server, {"request"});
  ASSERT_TRUE(poll_until({&client, &server}, [&] { return peer.received.size() == 40; }));
  if (answers) server.post(client, {"answer"});
  server.sleep({});  // TCP then acknowledges at once, which the client waits for as it closes.
  client.close();
  ASSERT_TRUE(sleep_until(server, [&] { return peer.has_closed; }));
  ASSERT_TRUE(peer.failures.empty());
  server.disconnect(client.name());
  server.forget_disconnected();
}

TEST(Server, DoesNotGrowWithAThousandClients) {
  Party server;
  for (int client = 0; client < 10; ++client) serve_a_client(server, true);
  const Holdings before;
  for (int client = 0; client < 1000 && !HasFailure(); ++client) serve_a_client(server, client % 2 == 0);
  const Holdings after;
  EXPECT_EQ(after.descriptors, before.descriptors);
  EXPECT_EQ(after.shared_mappings, before.shared_mappings);
  EXPECT_LT(after.heap, before.heap + 1000 * 32);
}

TEST(Server, HearsThatAClientWhichNeverAnsweredHasClosed) {
  Party server;
  ForeignParty client;
  server.post(client, {"hello"});
  ASSERT_TRUE(poll_until({&server, &client}, [&] { return !client.peer(server).received.empty(); }));
  client.close();
  EXPECT_TRUE(sleep_until(server, [&] { return server.peer(client).has_closed; }));
  EXPECT_TRUE(server.peer(client).failures.empty());
}

TEST(Server, TellsAClientThatItHasDropped) {
  Party server;
  ForeignParty client;
  server.post(client, {"hello"});
  ASSERT_TRUE(poll_until({&server, &client}, [&] { return !client.peer(server).received.empty(); }));
  server.disconnect(client.name());
  EXPECT_TRUE(sleep_until(client, [&] { return !client.peer(server).failures.empty(); }));
  EXPECT_FALSE(client.peer(server).has_closed);
}

}  // namespace
}  // namespace tessera::conformance
