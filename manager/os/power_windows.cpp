#include <tessera/windows.hpp>

#include "core/log/log.hpp"
#include "manager/os/power.hpp"

namespace tessera::manager {

// Closing the request withdraws it, so a process that is killed leaves none behind.
Handle keep_machine_awake() {
  std::wstring words = L"An MPI job is running.";  // "powercfg /requests" shows them
  REASON_CONTEXT reason{.Version = POWER_REQUEST_CONTEXT_VERSION, .Flags = POWER_REQUEST_CONTEXT_SIMPLE_STRING};
  reason.Reason.SimpleReasonString = words.data();
  windows::Object request(PowerCreateRequest(&reason));
  if (!request || !PowerSetRequest(request.get(), PowerRequestSystemRequired)) {
    // The older way gives no reason to show, and lasts as long as the thread.
    if (SetThreadExecutionState(ES_CONTINUOUS | ES_SYSTEM_REQUIRED) == 0) {
      log::warning("this computer may go to sleep during the job: {}.", windows::reason(GetLastError()));
    }
    return {};
  }
  // Modern Standby would suspend the processes once the screen is off.
  PowerSetRequest(request.get(), PowerRequestExecutionRequired);
  return Handle(windows::as_number(request.release()));
}

}  // namespace tessera::manager
