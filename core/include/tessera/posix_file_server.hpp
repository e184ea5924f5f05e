// Passes open files to the processes of the same user that know the server's address, on Linux. It works where they
// may not look into this process: from another container, or when it is set-user-ID or cannot be read.
#pragma once

#include <sys/random.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <tessera/posix_thread.hpp>

namespace tessera::posix {

class FileServer {
 public:
  // Called on the server's thread. It gives a new descriptor for the file with that number, or -1.
  using Lookup = std::function<int(std::uint64_t number)>;

  explicit FileServer(Lookup lookup) : lookup_(std::move(lookup)) {
    std::array<unsigned char, kNameLength + kKeyLength> random{};
    if (getrandom(random.data(), random.size(), 0) != static_cast<ssize_t>(random.size())) return;
    std::string address;
    for (const unsigned char bits : random) address += "abcdefghijklmnopqrstuvwxyz234567"[bits % 32];
    const Name name(address);
    if (bind(socket_, name.get(), name.length) != 0) return;
    address_ = address;
    thread_ = start_service_thread("files", [this] { serve(); });
    if (!thread_.joinable()) address_.clear();
  }
  ~FileServer() {
    is_stopping_ = true;
    shutdown(socket_, SHUT_RDWR);
    if (thread_.joinable()) thread_.join();
    close(socket_);
  }
  FileServer(const FileServer&) = delete;
  FileServer& operator=(const FileServer&) = delete;

  // The socket's name, which anyone can see, and then a secret key. Empty if the server could not start.
  const std::string& address() const { return address_; }
  // A forked child has no such thread, and its copy of the socket would keep callers waiting.
  void close_in_child() { close(std::exchange(socket_, -1)); }

  // A descriptor, or -1. It waits for the server's thread, and so for as long as that process is stopped.
  static int fetch(std::string_view address, std::uint64_t number) {
    const int caller = call(address);
    if (caller < 0) return -1;
    Request request{{}, number};
    address.copy(request.key.data(), kKeyLength, kNameLength);
    std::optional<int> file;
    while (!file) {
      if (send(caller, &request, sizeof request, MSG_NOSIGNAL) < 0 && errno != EINTR && errno != EAGAIN) break;
      char answer = 0;
      Datagram datagram(&answer, sizeof answer);
      if (datagram.receive(caller) >= 0) file = datagram.take_file();
    }
    close(caller);
    return file.value_or(-1);
  }

  static bool is_running(std::string_view address) {
    const int caller = call(address);
    return caller >= 0 && close(caller) == 0;
  }

 private:
  static constexpr std::size_t kNameLength = 12;
  static constexpr std::size_t kKeyLength = 24;

  struct Request {
    std::array<char, kKeyLength> key;
    std::uint64_t number;
  };

  // In the abstract namespace, so nothing is left of it after a crash.
  struct Name {
    explicit Name(std::string_view address) {
      const std::string name = "tessera-" + std::string(address.substr(0, kNameLength));
      length = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + name.copy(&path.sun_path[1], name.size()));
    }
    const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&path); }

    sockaddr_un path{.sun_family = AF_UNIX};
    socklen_t length;
  };

  // One that has been received, with its sender's credentials and at most one file.
  class Datagram {
   public:
    Datagram(void* data, std::size_t size) : data_{data, size} {}
    ~Datagram() {
      if (file_ >= 0) close(file_);
    }
    Datagram(const Datagram&) = delete;
    Datagram& operator=(const Datagram&) = delete;

    ssize_t receive(int socket) {
      const ssize_t size = recvmsg(socket, &message_, MSG_CMSG_CLOEXEC);
      for (cmsghdr* part = size < 0 ? nullptr : CMSG_FIRSTHDR(&message_); part != nullptr;
           part = CMSG_NXTHDR(&message_, part)) {
        if (part->cmsg_type == SCM_CREDENTIALS) std::memcpy(&sender_, CMSG_DATA(part), sizeof sender_);
        if (part->cmsg_type == SCM_RIGHTS) std::memcpy(&file_, CMSG_DATA(part), sizeof file_);
      }
      return size;
    }
    bool is_from_own_user() const { return sender_.uid == getuid(); }
    int take_file() { return is_from_own_user() ? std::exchange(file_, -1) : -1; }

    void answer(int socket, int file) {
      data_.iov_len = 1;
      message_.msg_controllen = file >= 0 ? CMSG_LEN(sizeof file) : 0;
      auto* const part = reinterpret_cast<cmsghdr*>(control_.data());
      part->cmsg_len = CMSG_LEN(sizeof file);
      part->cmsg_level = SOL_SOCKET;
      part->cmsg_type = SCM_RIGHTS;
      std::memcpy(CMSG_DATA(part), &file, sizeof file);
      sendmsg(socket, &message_, MSG_DONTWAIT | MSG_NOSIGNAL);
    }

   private:
    iovec data_;
    sockaddr_un from_{};
    // No room for a second file, which the system then closes.
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(ucred)) + CMSG_LEN(sizeof(int))> control_{};
    msghdr message_{&from_, sizeof from_, &data_, 1, control_.data(), control_.size(), 0};
    ucred sender_{.uid = static_cast<uid_t>(-1)};
    int file_ = -1;
  };

  // Passing credentials also gives a caller the name that the answer goes to.
  static int new_socket() {
    const int made = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    const int yes = 1;
    setsockopt(made, SOL_SOCKET, SO_PASSCRED, &yes, sizeof yes);
    return made;
  }

  // A caller asks again each second, which is how it learns that the server has died.
  static int call(std::string_view address) {
    if (address.size() != kNameLength + kKeyLength) return -1;
    const int caller = new_socket();
    const timeval second{.tv_sec = 1};
    setsockopt(caller, SOL_SOCKET, SO_RCVTIMEO, &second, sizeof second);
    const Name name(address);
    if (connect(caller, name.get(), name.length) == 0) return caller;
    close(caller);
    return -1;
  }

  bool is_key(const std::array<char, kKeyLength>& key) const {
    int difference = 0;
    for (std::size_t i = 0; i < kKeyLength; ++i) difference |= key[i] ^ address_[kNameLength + i];
    return difference == 0;
  }

  void serve() const {
    while (!is_stopping_) {
      Request request{};
      Datagram datagram(&request, sizeof request);
      const ssize_t size = datagram.receive(socket_);
      if (size < 0 && errno != EINTR) return;
      if (size != sizeof request) continue;
      const int file = datagram.is_from_own_user() && is_key(request.key) ? lookup_(request.number) : -1;
      datagram.answer(socket_, file);
      if (file >= 0) close(file);
    }
  }

  Lookup lookup_;
  int socket_ = new_socket();
  std::string address_;
  std::atomic<bool> is_stopping_ = false;
  std::thread thread_;
};

}  // namespace tessera::posix
