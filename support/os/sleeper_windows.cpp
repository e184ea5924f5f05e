#include <tessera/windows.hpp>

#include <vector>

#include "support/os/sleeper.hpp"
#include "support/os/timer_windows.hpp"

namespace tessera {

// The event resets itself when it ends a sleep.
Sleeper::Sleeper()
    : wake_handle_(windows::as_number(
          windows::checked(CreateEventW(nullptr, FALSE, FALSE, nullptr), "cannot make an event").release())) {}

Sleeper::~Sleeper() { CloseHandle(windows::as_handle(wake_handle_)); }

void Sleeper::sleep(std::span<const std::intptr_t> handles, std::int64_t timeout_us) const {
  std::vector<HANDLE> watched{windows::as_handle(wake_handle_)};
  for (const std::intptr_t handle : handles) watched.push_back(windows::as_handle(handle));
  const std::chrono::microseconds timeout(timeout_us);
  const windows::Object timer = timeout_us > 0 ? windows::start_timer(timeout) : windows::Object();
  if (timer) watched.push_back(timer.get());
  WaitForMultipleObjects(static_cast<DWORD>(watched.size()), watched.data(), FALSE,
                         timer || timeout_us < 0 ? INFINITE : windows::timeout_for(timeout));
}

void Sleeper::wake() const { SetEvent(windows::as_handle(wake_handle_)); }

}  // namespace tessera
