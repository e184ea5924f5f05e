#include "last_output.hpp"

#include <array>
#include <span>

#include "protocol/output_flush_windows.hpp"

namespace tessera::winsvc {
namespace {

constexpr DWORD kLongestAnswerMs = 1000;

// JOBOBJECT_BASIC_PROCESS_ID_LIST, with room for a rank's wrappers and helpers.
struct Members {
  DWORD assigned = 0;
  DWORD listed = 0;
  std::array<ULONG_PTR, 256> ids{};
};

bool ask_to_flush(DWORD id) {
  const windows::Object request(OpenEventW(EVENT_MODIFY_STATE, FALSE, flush_request_name(id).c_str()));
  if (!request) return true;
  const windows::Object answer(OpenEventW(SYNCHRONIZE, FALSE, flush_answer_name(id).c_str()));
  const windows::Object process(OpenProcess(SYNCHRONIZE, FALSE, id));
  SetEvent(request.get());
  const std::array either{answer.get(), process.get()};
  return WaitForMultipleObjects(either.size(), either.data(), FALSE, kLongestAnswerMs) != WAIT_TIMEOUT;
}

}  // namespace

bool ask_for_last_output(HANDLE job) {
  Members members;
  QueryInformationJobObject(job, JobObjectBasicProcessIdList, &members, sizeof members, nullptr);
  for (const ULONG_PTR id : std::span(members.ids).first(members.listed)) {
    if (!ask_to_flush(static_cast<DWORD>(id))) return false;
  }
  return true;
}

}  // namespace tessera::winsvc
