#include <tessera/windows.hpp>

#include <array>
#include <cstdlib>
#include <utility>

#include "channel.hpp"
#include "protocol/inside_rank.hpp"
#include "protocol/job_variables.hpp"
#include "support/os/environment.hpp"
#include "support/text.hpp"

namespace tessera::bootstrap_pmi1 {
namespace {

// A pipe cannot be waited for, but a read can, so one is always under way. A process has only one channel.
class ReadAhead {
 public:
  explicit ReadAhead(HANDLE pipe) : pipe_(pipe) { start(); }
  ReadAhead(const ReadAhead&) = delete;
  ReadAhead& operator=(const ReadAhead&) = delete;
  ~ReadAhead() {
    CancelIoEx(pipe_, &overlapped_);
    finish();
  }

  HANDLE event() const { return done_.get(); }

  // Windows cancels a read when the thread that began it ends.
  bool is_done() {
    if (error_ == ERROR_IO_PENDING && HasOverlappedIoCompleted(&overlapped_)) finish();
    if (error_ == ERROR_OPERATION_ABORTED) start();
    return error_ != ERROR_IO_PENDING;
  }

  std::string take() {
    while (!is_done()) finish();
    if (error_ == ERROR_BROKEN_PIPE) return {};
    if (error_ != ERROR_SUCCESS) fail("lost the process manager: {}", windows::reason(error_));
    std::string text(text_.data(), count_);
    start();
    return text;
  }

 private:
  void start() {
    overlapped_ = {.hEvent = done_.get()};
    const BOOL is_over = ReadFile(pipe_, text_.data(), static_cast<DWORD>(text_.size()), nullptr, &overlapped_);
    error_ = is_over ? ERROR_IO_PENDING : GetLastError();
  }

  void finish() {
    if (error_ != ERROR_IO_PENDING) return;
    error_ = GetOverlappedResult(pipe_, &overlapped_, &count_, TRUE) ? ERROR_SUCCESS : GetLastError();
  }

  HANDLE pipe_;
  windows::Object done_ = windows::new_event();
  OVERLAPPED overlapped_{};
  DWORD error_ = ERROR_SUCCESS;
  DWORD count_ = 0;
  std::array<char, 4096> text_{};
};

ReadAhead* read_ahead = nullptr;

}  // namespace

std::unique_ptr<Channel> Channel::take() {
  const auto text = environment_variable(kPmiDescriptorVariable);
  if (!text) return nullptr;
  const std::intptr_t handle = parse_integer(*text).value_or(0);
  if (GetFileType(windows::as_handle(handle)) != FILE_TYPE_PIPE) {
    fail(
        "PMI_FD={} should name the connection to the process manager, but that is not open.\n  A wrapper between "
        "mpiexec and the program must let it inherit handles. To run as a job of one rank, unset PMI_FD.",
        *text);
  }
  SetHandleInformation(windows::as_handle(handle), HANDLE_FLAG_INHERIT, 0);
  // These change both the process's variables and the C library's copy of them.
  _putenv_s(kPmiDescriptorVariable, "");
  _putenv_s(kInsideRankVariable, inside_rank_mark().c_str());
  read_ahead = new ReadAhead(windows::as_handle(handle));
  return std::make_unique<Channel>(handle);
}

Channel::~Channel() {
  delete std::exchange(read_ahead, nullptr);
  CloseHandle(windows::as_handle(handle_));
}

void Channel::write(std::string_view text) const {
  const HANDLE pipe = windows::as_handle(handle_);
  const windows::Object done = windows::new_event();
  OVERLAPPED overlapped{.hEvent = done.get()};
  DWORD count = 0;
  const bool has_begun = WriteFile(pipe, text.data(), static_cast<DWORD>(text.size()), nullptr, &overlapped) ||
                         GetLastError() == ERROR_IO_PENDING;
  if (!has_begun || !GetOverlappedResult(pipe, &overlapped, &count, TRUE)) {
    fail("lost the process manager: {}", windows::reason(GetLastError()));
  }
}

std::string Channel::read() const { return read_ahead->take(); }

bool Channel::is_readable() const { return read_ahead->is_done(); }

std::intptr_t Channel::wait_handle() const { return windows::as_number(read_ahead->event()); }

std::optional<std::int64_t> Channel::process_id() const { return std::nullopt; }

}  // namespace tessera::bootstrap_pmi1
