#include <pwd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstddef>
#include <fstream>
#include <set>
#include <system_error>

#include "manager/net/local_endpoint.hpp"

namespace tessera::manager {
namespace {

constexpr std::string_view kFamily = "tessera/";
constexpr int kSocketFlags = SOCK_CLOEXEC | SOCK_NONBLOCK;
constexpr double kPauseSeconds = 0.1;

// In the abstract namespace, which needs no writable folder and leaves no file behind.
class Address {
 public:
  explicit Address(const std::string& name) {
    const std::size_t length = (std::string(kFamily) + name).copy(&address_.sun_path[1], sizeof address_.sun_path - 1);
    size_ = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + length);
  }

  int give_to(decltype(&::connect) call, const Handle& socket) const {
    return call(static_cast<int>(socket.get()), reinterpret_cast<const sockaddr*>(&address_), size_);
  }

 private:
  sockaddr_un address_{.sun_family = AF_UNIX};
  socklen_t size_;
};

Handle new_socket() { return Handle(::socket(AF_UNIX, SOCK_STREAM | kSocketFlags, 0)); }

std::optional<LocalConnection> identify(Handle stream) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (::getsockopt(static_cast<int>(stream.get()), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) return std::nullopt;
  return LocalConnection{std::move(stream),
                         {std::to_string(peer.uid), peer.uid == 0, peer.uid == ::geteuid(), {}, peer.pid}};
}

}  // namespace

void resume_peer(std::int64_t process, const std::string& id) {
  struct stat folder {};
  if (process > 0 && ::stat(("/proc/" + std::to_string(process)).c_str(), &folder) == 0 &&
      std::to_string(folder.st_uid) == id)
    ::kill(static_cast<pid_t>(process), SIGCONT);
}

// No account's name holds a colon, so a user without a name cannot pass for one who has.
std::string user_name(const std::string& id) {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 16384> texts;
  ::getpwuid_r(static_cast<uid_t>(std::stoul(id)), &entry, texts.data(), texts.size(), &found);
  return found != nullptr ? found->pw_name : "uid:" + id;
}

const LocalUser& own_user() {
  static const LocalUser user{user_name(std::to_string(::geteuid())), ::geteuid() == 0};
  return user;
}

struct LocalListener::State {
  EventLoop& loop;
  Handle socket;
  std::function<void(LocalConnection)> accepted;
  Timer pause{loop};
  std::optional<Watch> watch;

  void listen() {
    try {
      watch.emplace(loop, Handle::duplicate(socket.get()), [this] { accept(); });
    } catch (const std::system_error&) {
      wait_for_descriptors();
    }
  }

  void accept() {
    Handle stream(::accept4(static_cast<int>(socket.get()), nullptr, nullptr, kSocketFlags));
    if (!stream && errno != EAGAIN) return wait_for_descriptors();
    if (auto connection = identify(std::move(stream))) accepted(std::move(*connection));
  }

  void wait_for_descriptors() {
    watch.reset();
    pause.start(kPauseSeconds, [this] { listen(); });
  }
};

LocalListener::LocalListener(EventLoop& loop, const std::string& name, std::function<void(LocalConnection)> accepted)
    : state_(new State{loop, new_socket(), std::move(accepted)}) {
  const Handle& socket = state_->socket;
  if (!socket || Address(name).give_to(::bind, socket) != 0 ||
      ::listen(static_cast<int>(socket.get()), SOMAXCONN) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot open the local endpoint " + name);
  }
  state_->listen();
}

LocalListener::~LocalListener() = default;

std::optional<LocalConnection> connect_locally(const std::string& name) {
  Handle socket = new_socket();
  if (!socket && errno == EMFILE) throw std::system_error(errno, std::generic_category(), "cannot make a socket");
  if (!socket || Address(name).give_to(::connect, socket) != 0) return std::nullopt;
  std::signal(SIGPIPE, SIG_IGN);  // the stream is written to like a pipe
  return identify(std::move(socket));
}

std::vector<std::string> local_endpoints(std::string_view prefix) {
  const std::string marker = std::string(" @").append(kFamily);
  std::set<std::string> names;
  std::ifstream table("/proc/net/unix");
  for (std::string line; std::getline(table, line);) {
    const std::size_t place = line.find(marker + std::string(prefix));
    if (place != std::string::npos) names.insert(line.substr(place + marker.size()));
  }
  return {names.begin(), names.end()};
}

}  // namespace tessera::manager
