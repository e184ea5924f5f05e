// Windows ends a process with no notice, so a rank is first asked to flush what it has printed. It makes both events.
#pragma once

#include <string>

namespace tessera {

inline std::wstring flush_request_name(unsigned long process) {
  return L"Local\\tessera-flush-" + std::to_wstring(process);
}

inline std::wstring flush_answer_name(unsigned long process) {
  return L"Local\\tessera-flushed-" + std::to_wstring(process);
}

}  // namespace tessera
