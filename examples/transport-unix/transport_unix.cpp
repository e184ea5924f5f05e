// A complete transport over Linux's Unix sockets. tessera/transport.h states the rules that it follows.
//
// Each link is one connection of SOCK_SEQPACKET, which keeps packets whole and in order, so a frame is a packet.
// The first packet on a connection holds the sender's name. The only one in the other direction is a goodbye, which
// tells a receiver that has closed from one that has died.
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <map>
#include <system_error>
#include <tessera/transport.hpp>
#include <utility>

namespace {

constexpr std::size_t kFrameBytes = 32 << 10;
struct alignas(8) Frame : std::array<char, kFrameBytes> {};

int checked(int result, const char* step) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), step);
  return result;
}

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(number_); }
  operator int() const { return number_; }

 private:
  int number_;
};

int new_socket() { return checked(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), "socket"); }

// A name that starts with a null byte is abstract: it needs no file, and goes away with its process.
sockaddr_un socket_name(tessera_process process) {
  sockaddr_un name{AF_UNIX, {}};
  std::snprintf(name.sun_path + 1, sizeof name.sun_path - 1, "tessera-unix-%llx",
                static_cast<unsigned long long>(process));
  return name;
}

// Anyone may use an abstract name, so both ends check who is at the other.
bool is_own_user(int socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
}

// The same for all processes of one user that see the same abstract names.
std::string neighbourhood() {
  std::string boot;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
  struct stat network {};
  stat("/proc/self/ns/net", &network);
  return boot + '.' + std::to_string(network.st_ino) + '.' + std::to_string(geteuid());
}

void watch(int poller, int operation, int socket, std::uint32_t events) {
  epoll_event event{events, {.fd = socket}};
  epoll_ctl(poller, operation, socket, &event);
}

class Unix {
 public:
  static constexpr const char* kName = "unix";
  static constexpr const char* kSummary = "Unix sockets within a node";
  static constexpr tessera_setting kSettings[] = {
      {"eager", TESSERA_SETTING_BYTES, "bytes", "128KiB", "larger messages wait for their receive"},
  };

  struct Link {
    Link(int socket, int poller, tessera_process name) : socket(socket), poller(poller), name(name) {}

    void* reserve(std::size_t /*size*/) { return held == 0 && !is_broken ? frame.data() : nullptr; }

    // A frame that finds no room stays here, and the poller tells when to try again.
    tessera_send_result commit(std::size_t size) {
      held = size;
      if (flush()) return TESSERA_SENT;
      watch(poller, EPOLL_CTL_MOD, socket, EPOLLIN | EPOLLOUT);
      return TESSERA_PENDING;
    }

    // Frames to a peer that has closed are dropped.
    bool flush() {
      if (::send(socket, frame.data(), held, MSG_NOSIGNAL) >= 0 || errno == EPIPE || errno == ECONNRESET) held = 0;
      return held == 0;
    }

    Descriptor socket;
    int poller;
    tessera_process name;
    std::size_t held = 0;
    bool is_broken = false;
    Frame frame;
  };

  Unix(tessera::plugin::Host host, const tessera_transport_setup& setup)
      : events_(*setup.events), self_(setup.self), eager_(static_cast<std::size_t>(host.number("unix.eager"))) {
    const sockaddr_un name = socket_name(self_);
    checked(bind(listener_, reinterpret_cast<const sockaddr*>(&name), sizeof name), "bind");
    checked(listen(listener_, SOMAXCONN), "listen");
    watch(poller_, EPOLL_CTL_ADD, listener_, EPOLLIN);
  }

  ~Unix() {
    shutdown(listener_, SHUT_RD);
    while (admit()) {
    }
    for (const auto& entry : inlets_) send(entry.first, "", 1, MSG_NOSIGNAL);
  }

  // A socket's name follows from its process's, so the address only has to say where that is.
  const std::string& address() const { return address_; }
  bool reaches(std::string_view address) const { return address == address_; }

  // The kernel queues the connection and its packets until the peer accepts, so nothing here waits.
  Link& connect(tessera_process peer, std::string_view /*address*/, tessera_link_limits& limits) {
    const int socket = new_socket();
    Link& link = links_.try_emplace(socket, socket, poller_, peer).first->second;
    const sockaddr_un name = socket_name(peer);
    checked(::connect(socket, reinterpret_cast<const sockaddr*>(&name), sizeof name), "connect");
    if (!is_own_user(socket)) throw std::runtime_error("its socket belongs to another user");
    checked(static_cast<int>(send(socket, &self_, sizeof self_, MSG_NOSIGNAL)), "send");
    watch(poller_, EPOLL_CTL_ADD, socket, EPOLLIN);
    limits = {kFrameBytes, eager_};
    return link;
  }

  // One step for each socket that is ready, so that no peer starves another.
  bool poll() {
    std::array<epoll_event, 32> ready;
    const int count = epoll_wait(poller_, ready.data(), ready.size(), 0);
    for (int i = 0; i < count; ++i) {
      const int socket = ready[i].data.fd;
      if (socket == listener_) {
        admit();
      } else if (const auto link = links_.find(socket); link != links_.end()) {
        ready[i].events == EPOLLOUT ? retry(link->second) : hear_end(link->second);
      } else {
        receive(inlets_.at(socket));
      }
    }
    return count > 0;
  }

  // The poller is readable for as long as there is work, so no wake-up can be missed.
  bool arm(tessera_wait& wait) const {
    wait = {poller_, -1};
    return true;
  }

  void disarm() {}

 private:
  struct Inlet {
    explicit Inlet(int socket) : socket(socket) {}

    Descriptor socket;
    tessera_peer* sender = nullptr;
  };

  bool admit() {
    const int socket = accept4(listener_, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (socket < 0) return false;
    inlets_.try_emplace(socket, socket);
    if (is_own_user(socket)) {
      watch(poller_, EPOLL_CTL_ADD, socket, EPOLLIN);
    } else {
      inlets_.erase(socket);
    }
    return true;
  }

  void receive(Inlet& inlet) {
    const ssize_t size = recv(inlet.socket, arrived_.data(), arrived_.size(), 0);
    if (size < 0 && errno == EAGAIN) return;
    if (size <= 0) {
      watch(poller_, EPOLL_CTL_DEL, inlet.socket, 0);
      inlets_.erase(inlet.socket);
    } else if (inlet.sender != nullptr) {
      events_.deliver(inlet.sender, arrived_.data(), static_cast<std::size_t>(size));
    } else {
      tessera_process name = 0;
      std::memcpy(&name, arrived_.data(), sizeof name);
      inlet.sender = events_.identify(events_.context, name);
    }
  }

  void retry(Link& link) {
    if (!link.flush()) return errno == EAGAIN ? void() : fail(link, std::strerror(errno));
    watch(poller_, EPOLL_CTL_MOD, link.socket, EPOLLIN);
    events_.writable(events_.identify(events_.context, link.name));
  }

  // A receiver that left frames unread shows first as an error, and its goodbye comes after that.
  void hear_end(Link& link) {
    char goodbye = 0;
    const ssize_t size = recv(link.socket, &goodbye, 1, 0);
    if (size < 0) return;
    if (size == 0) return fail(link, "it has ended without MPI_Finalize");
    watch(poller_, EPOLL_CTL_DEL, link.socket, 0);
    if (std::exchange(link.held, 0) != 0) events_.writable(events_.identify(events_.context, link.name));
  }

  void fail(Link& link, const char* reason) {
    watch(poller_, EPOLL_CTL_DEL, link.socket, 0);
    link.is_broken = true;
    events_.failed(events_.identify(events_.context, link.name), reason);
  }

  const tessera_transport_events& events_;
  tessera_process self_;
  std::size_t eager_;
  std::string address_ = neighbourhood();
  Descriptor poller_{checked(epoll_create1(EPOLL_CLOEXEC), "epoll_create1")};
  Descriptor listener_{new_socket()};
  std::map<int, Link> links_;  // both by socket
  std::map<int, Inlet> inlets_;
  Frame arrived_;
};

}  // namespace

TESSERA_TRANSPORT(Unix)
