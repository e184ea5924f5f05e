// Ways to get at the TCP transport from outside.
#pragma once

#include <arpa/inet.h>
#include <gtest/gtest.h>
#include <sys/socket.h>
#include <unistd.h>

#include <filesystem>
#include <stdexcept>

#include "transport/party.hpp"

namespace tessera::conformance {

class RawSocket {
 public:
  explicit RawSocket(int descriptor = socket(AF_INET, SOCK_STREAM, 0)) : descriptor_(descriptor) {}
  RawSocket(const RawSocket&) = delete;
  ~RawSocket() { close(descriptor_); }

  // Gives the port.
  int listen_at(const char* ip, int backlog = 8) const {
    sockaddr_in place = place_of(ip, 0);
    socklen_t length = sizeof place;
    EXPECT_EQ(bind(descriptor_, reinterpret_cast<sockaddr*>(&place), length), 0);
    EXPECT_EQ(listen(descriptor_, backlog), 0);
    getsockname(descriptor_, reinterpret_cast<sockaddr*>(&place), &length);
    return ntohs(place.sin_port);
  }

  bool try_calling(int port) const {
    const sockaddr_in place = place_of("127.0.0.1", port);
    return connect(descriptor_, reinterpret_cast<const sockaddr*>(&place), sizeof place) == 0;
  }
  void call(int port) const { ASSERT_TRUE(try_calling(port)); }

  int descriptor() const { return descriptor_; }
  int take_caller() const { return accept(descriptor_, nullptr, nullptr); }
  void say(const std::string& bytes) const { send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL); }

  std::string hear(std::size_t count) const {
    std::string bytes(count, '\0');
    EXPECT_EQ(recv(descriptor_, bytes.data(), count, MSG_WAITALL), static_cast<ssize_t>(count));
    return bytes;
  }

  bool is_dropped() const {
    char byte = 0;
    const ssize_t result = recv(descriptor_, &byte, 1, MSG_DONTWAIT);
    return result == 0 || (result < 0 && errno == ECONNRESET);
  }

 private:
  static sockaddr_in place_of(const char* ip, int port) {
    return {AF_INET, htons(static_cast<std::uint16_t>(port)), {inet_addr(ip)}};
  }

  int descriptor_;
};

inline int port_of(const Party& party) { return std::stoi(party.address().substr(party.address().rfind(':') + 1)); }

// The party's key, with other places to call.
inline std::string address_via(const Party& party, const std::string& endpoints) {
  return party.address().substr(0, party.address().find(',')) + ",beta," + endpoints;
}

// Whether connect throws or the link fails later.
inline std::string failure_of(Party& caller, tessera_process name, const std::string& address) {
  try {
    Party::Peer& peer = caller.connect(name, address);
    caller.post(peer, {"anyone there?"});
    const auto deadline = std::chrono::steady_clock::now() + kPatience;
    while (peer.failures.empty() && std::chrono::steady_clock::now() < deadline) {
      if (!caller.poll()) caller.sleep(kPatience);
    }
    caller.settle();
    return peer.failures.size() == 1 ? peer.failures[0] : "not exactly one failure";
  } catch (const std::runtime_error& refusal) {
    return refusal.what();
  }
}

inline bool carries_a_frame(Party& from, Party& to) {
  from.post(to, {"genuine"});
  return poll_until({&from, &to}, [&] { return to.peer(from).received == std::vector<Message>{{"genuine"}}; });
}

inline std::vector<int> own_connections() {
  std::vector<int> connections;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    const int descriptor = std::stoi(entry.path().filename());
    sockaddr_storage peer{};
    socklen_t length = sizeof peer;
    if (getpeername(descriptor, reinterpret_cast<sockaddr*>(&peer), &length) == 0 && peer.ss_family == AF_INET) {
      connections.push_back(descriptor);
    }
  }
  return connections;
}

}  // namespace tessera::conformance
