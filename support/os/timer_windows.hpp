// Windows's own timeouts end only with a tick of its clock, which comes every 15.6 ms. These timers do not.
#pragma once

#include <tessera/windows.hpp>

#include <algorithm>
#include <chrono>

namespace tessera::windows {

// Empty if the system has none to give.
inline Object start_timer(std::chrono::microseconds time) {
  constexpr DWORD kHighResolution = 2;  // CREATE_WAITABLE_TIMER_HIGH_RESOLUTION, which MinGW's headers lack
  Object timer(CreateWaitableTimerExW(nullptr, nullptr, kHighResolution, TIMER_ALL_ACCESS));
  // In units of 100 ns. A negative time counts from now.
  const LARGE_INTEGER due{.QuadPart = -std::max<LONGLONG>(time.count() * 10, 1)};
  return timer && SetWaitableTimer(timer.get(), &due, 0, nullptr, nullptr, FALSE) ? std::move(timer) : Object();
}

inline DWORD timeout_for(std::chrono::microseconds time) {
  return static_cast<DWORD>(std::chrono::ceil<std::chrono::milliseconds>(time).count());
}

}  // namespace tessera::windows
