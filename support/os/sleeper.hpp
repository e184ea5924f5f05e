#pragma once

#include <cstdint>
#include <span>

namespace tessera {

// The system's way to sleep on several handles, and to be woken by another thread.
class Sleeper {
 public:
  // Whether its timeouts are finer than those of a condition variable.
#ifdef _WIN32
  static constexpr bool kHasFinerTimeouts = true;
#else
  static constexpr bool kHasFinerTimeouts = false;
#endif

  Sleeper();
  ~Sleeper();
  Sleeper(const Sleeper&) = delete;
  Sleeper& operator=(const Sleeper&) = delete;

  // A negative timeout is none. It may return early for no reason.
  void sleep(std::span<const std::intptr_t> handles, std::int64_t timeout_us) const;
  // Ends the present sleep, or else the next.
  void wake() const;

 private:
  std::intptr_t wake_handle_;
};

}  // namespace tessera
