// Many providers connect, send and serve RDMA only while they are polled, and none tells of a peer's death. So while
// the program computes, this thread polls in its stead, and answers probes: a silent process is a lost one.
#pragma once

#include <atomic>
#include <mutex>
#include <thread>

#include "plugins/transport-ofi/endpoint.hpp"

namespace tessera::ofi {

class Descriptor {
 public:
  // Takes a call's result. Throws if that is -1.
  explicit Descriptor(int number);
  ~Descriptor();
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  int get() const { return number_; }

 private:
  int number_;
};

class ProgressThread {
 public:
  // Keeps the thread off the endpoint during one of the host's calls. They nest, since a handler may make another.
  class HostCall {
   public:
    explicit HostCall(ProgressThread& thread) : thread_(thread) {
      if (thread.depth_++ == 0) thread.mutex_.lock();
    }
    ~HostCall() {
      if (--thread_.depth_ > 0) return;
      if (thread_.is_parked_ || thread_.is_host_asleep_) thread_.wake_sleepers();
      thread_.mutex_.unlock();
    }
    HostCall(const HostCall&) = delete;
    HostCall& operator=(const HostCall&) = delete;

   private:
    ProgressThread& thread_;
  };

  // Throws.
  explicit ProgressThread(Endpoint& endpoint);
  ~ProgressThread();

  // As in transport.h.
  bool poll();
  bool arm(tessera_wait& wait);
  void disarm();

  // Between a reserve and its commit. It is set within a HostCall.
  bool is_host_writing = false;

 private:
  struct Sleep {
    int milliseconds;
    bool watches_fabric = false;
  };

  void run();
  Sleep take_turn(bool is_host_away);
  void wake_sleepers();
  void wake_host();

  Endpoint& endpoint_;
  Descriptor host_signal_;
  Descriptor host_wait_set_;  // that signal, and the fabric's descriptor
  Descriptor thread_signal_;
  int depth_ = 0;  // the host's alone
  std::atomic<std::uint64_t> polls_ = 0;
  std::atomic<bool> is_stopped_ = false;

  std::mutex mutex_;
  bool is_parked_ = false;  // the thread no longer looks whether the host has gone, so the host must wake it
  bool is_armed_ = false;
  bool is_host_asleep_ = false;  // armed, and not yet woken
  bool is_host_signalled_ = false;
  std::thread thread_;
};

}  // namespace tessera::ofi
