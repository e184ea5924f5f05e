#pragma once

#include <chrono>

#ifdef _WIN32
#include "support/os/timer_windows.hpp"
#else
#include <thread>
#endif

namespace tessera {

// For a time that may be shorter than a tick of the system's clock.
inline void short_sleep(std::chrono::microseconds time) {
#ifdef _WIN32
  const windows::Object timer = windows::start_timer(time);
  timer ? void(WaitForSingleObject(timer.get(), INFINITE)) : Sleep(windows::timeout_for(time));
#else
  std::this_thread::sleep_for(time);
#endif
}

}  // namespace tessera
