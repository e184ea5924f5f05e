#include <tessera/windows_security.hpp>

#include <random>

#include "system.hpp"

namespace tessera::shm {
namespace {

std::uint64_t random_number() {
  std::random_device device;
  return std::uint64_t{device()} << 32 | device();
}

// A doorbell is a named event, which only its maker's user may open.
std::wstring doorbell_name(std::uint64_t number) { return L"Local\\tessera-doorbell-" + std::to_wstring(number); }

// Everything that can see our doorbells shares one block of memory, which holds the random number that its first user
// chose. Names and addresses would not do: the machines of a lab are often clones of one another.
std::uint64_t node_number() {
  const std::wstring user = windows::own_user();
  const std::wstring name = L"Local\\tessera-node-" + user;
  // What an elevated process makes would otherwise be closed to the same user's ordinary jobs.
  windows::Permissions for_user(L"D:(A;;GA;;;" + user + L")");
  // Both stay open, so that the name lasts as long as this process.
  const HANDLE block = CreateFileMappingW(INVALID_HANDLE_VALUE, for_user.get(), PAGE_READWRITE, 0, 8, name.c_str());
  auto* number = static_cast<LONG64*>(MapViewOfFile(block, FILE_MAP_WRITE, 0, 0, 0));
  if (number == nullptr) return random_number();
  InterlockedCompareExchange64(number, static_cast<LONG64>(random_number()), 0);
  return static_cast<std::uint64_t>(*number);
}

}  // namespace

std::string node_identity() {
  static const std::uint64_t number = node_number();
  return "windows." + std::to_string(number);
}

Doorbell::Doorbell() : handle_(0), number_(random_number()) {
  handle_ = windows::as_number(CreateEventW(nullptr, TRUE, FALSE, doorbell_name(number_).c_str()));
  if (handle_ == 0) windows::fail("cannot make an event");
}

Doorbell::~Doorbell() { CloseHandle(windows::as_handle(handle_)); }

bool Doorbell::ring(std::uint64_t other_number) const {
  const windows::Object other(OpenEventW(EVENT_MODIFY_STATE, FALSE, doorbell_name(other_number).c_str()));
  if (!other) return GetLastError() != ERROR_FILE_NOT_FOUND;
  SetEvent(other.get());
  return true;
}

void Doorbell::clear() const { ResetEvent(windows::as_handle(handle_)); }

// FlushProcessWriteBuffers reaches only the caller's own threads.
bool enable_heavy_fence() { return false; }

void heavy_fence() {}

}  // namespace tessera::shm
