#include <tessera/windows.hpp>

#include <fmt/format.h>

#include <random>
#include <thread>
#include <vector>

#include "manager/io/pipes.hpp"

namespace tessera::manager {
namespace {

constexpr DWORD kBufferBytes = 64 << 10;
constexpr DWORD kLastWordsMs = 1000;

Handle own(HANDLE handle, const char* what) {
  return Handle(windows::as_number(windows::checked(handle, what).release()));
}

// An anonymous pipe cannot be overlapped, so this is a named one, whose only instance we take at once.
PipeEnds make_pipe(DWORD our_direction, DWORD their_access, DWORD their_flags) {
  std::random_device random;
  const std::wstring name =
      windows::wide(fmt::format(R"(\\.\pipe\tessera-private-{:08x}{:08x}{:08x})", random(), random(), random()));
  PipeEnds ends;
  ends.ours =
      own(CreateNamedPipeW(name.c_str(), our_direction | FILE_FLAG_OVERLAPPED | FILE_FLAG_FIRST_PIPE_INSTANCE,
                           PIPE_TYPE_BYTE | PIPE_REJECT_REMOTE_CLIENTS, 1, kBufferBytes, kBufferBytes, 0, nullptr),
          "cannot make a pipe");
  ends.theirs = own(CreateFileW(name.c_str(), their_access, 0, nullptr, OPEN_EXISTING, their_flags, nullptr),
                    "cannot open a pipe");
  return ends;
}

// Until either side ends.
void copy_bytes(const Handle& from, const Handle& to) {
  std::vector<char> bytes(kBufferBytes);
  for (DWORD count = 0; ReadFile(windows::as_handle(from.get()), bytes.data(), kBufferBytes, &count, nullptr);) {
    if (count > 0 && !WriteFile(windows::as_handle(to.get()), bytes.data(), count, &count, nullptr)) return;
  }
}

Handle standard_handle(DWORD which) { return Handle::duplicate(windows::as_number(GetStdHandle(which))); }

// Gives the last words of a process a moment to get out, unless nobody reads them.
struct OutputCopier {
  windows::Object done;
  ~OutputCopier() {
    if (done) WaitForSingleObject(done.get(), kLastWordsMs);
  }
} output_copier;

}  // namespace

PipeEnds pipe_to_child() { return make_pipe(PIPE_ACCESS_OUTBOUND, GENERIC_READ | FILE_WRITE_ATTRIBUTES, 0); }

PipeEnds pipe_from_child() { return make_pipe(PIPE_ACCESS_INBOUND, GENERIC_WRITE | FILE_READ_ATTRIBUTES, 0); }

PipeEnds pipe_between_children() {
  HANDLE from = nullptr;
  HANDLE to = nullptr;
  if (!CreatePipe(&from, &to, nullptr, 0)) windows::fail("cannot make a pipe");
  return {Handle(windows::as_number(to)), Handle(windows::as_number(from))};
}

PipeEnds duplex_pipe() { return make_pipe(PIPE_ACCESS_DUPLEX, GENERIC_READ | GENERIC_WRITE, FILE_FLAG_OVERLAPPED); }

// A pseudoconsole would redraw the output as a screen, and mix stderr into it.
PipeEnds terminal_from_child() { return pipe_from_child(); }

Handle empty_input() { return pipe_to_child().theirs; }

// What a process inherits is seldom overlapped, as the event loop needs it, so a thread stands between the two.
Handle standard_input_pipe() {
  PipeEnds ends = pipe_from_child();
  std::thread([from = standard_handle(STD_INPUT_HANDLE), to = std::move(ends.theirs)] {
    copy_bytes(from, to);
  }).detach();
  return std::move(ends.ours);
}

Handle standard_output_pipe() {
  PipeEnds ends = pipe_to_child();
  output_copier.done = windows::new_event();
  std::thread([from = std::move(ends.theirs), to = standard_handle(STD_OUTPUT_HANDLE)] {
    copy_bytes(from, to);
    SetEvent(output_copier.done.get());
  }).detach();
  return std::move(ends.ours);
}

std::size_t allow_handles(std::size_t wanted) { return wanted; }

}  // namespace tessera::manager
