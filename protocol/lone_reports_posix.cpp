#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cstddef>
#include <cstring>
#include <utility>

#include "protocol/lone_reports.hpp"
#include "support/os/process_tree.hpp"

namespace tessera {
namespace {

// A report is an empty datagram to this name in the abstract namespace.
struct AgentName {
  explicit AgentName(std::int64_t agent) {
    const std::string name = fmt::format("tessera-agent-{}", agent);
    length = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + name.copy(&path.sun_path[1], name.size()));
  }
  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&path); }

  sockaddr_un path{.sun_family = AF_UNIX};
  socklen_t length;
};

int open_socket() { return socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0); }

}  // namespace

void report_lone_program() {
  const int caller = open_socket();
  if (caller < 0) return;
  for (const std::int64_t ancestor : ancestors()) {
    const AgentName name(ancestor);
    if (connect(caller, name.get(), name.length) != 0) continue;
    send(caller, "", 0, MSG_NOSIGNAL);
    break;
  }
  close(caller);
}

LoneReports::LoneReports() : socket_(open_socket()) {
  const int on = 1;
  setsockopt(socket_, SOL_SOCKET, SO_PASSCRED, &on, sizeof on);
  const AgentName name(getpid());
  if (bind(socket_, name.get(), name.length) != 0) close(std::exchange(socket_, -1));
}

LoneReports::~LoneReports() { close(socket_); }

// The credentials come first and fill the room, so the system closes any descriptor that was sent along.
bool LoneReports::take() const {
  constexpr int kMostAtOnce = 1024;  // so that a flood cannot hold the agent up
  for (int count = 0; count < kMostAtOnce; ++count) {
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(ucred))> room{};
    msghdr message{.msg_control = room.data(), .msg_controllen = room.size()};
    if (recvmsg(socket_, &message, 0) < 0) break;
    const cmsghdr* const part = CMSG_FIRSTHDR(&message);
    if (part == nullptr || part->cmsg_type != SCM_CREDENTIALS) continue;
    ucred sender{};
    std::memcpy(&sender, CMSG_DATA(part), sizeof sender);
    if (sender.uid == getuid()) return true;
  }
  return false;
}

}  // namespace tessera
