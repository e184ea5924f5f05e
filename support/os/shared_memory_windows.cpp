#include <tessera/windows.hpp>

#include "support/os/shared_memory.hpp"

namespace tessera {
namespace {

void* map(const windows::Object& mapping) {
  void* const data = MapViewOfFile(mapping.get(), FILE_MAP_WRITE, 0, 0, 0);
  if (data == nullptr) windows::fail("cannot map shared memory");
  return data;
}

}  // namespace

SharedMemory::SharedMemory(std::size_t bytes) : size_(bytes) {
  static unsigned made = 0;
  name_ = "Local\\tessera-memory-" + std::to_string(GetCurrentProcessId()) + "-" + std::to_string(++made);
  const std::wstring name = windows::wide(name_);
  windows::Object mapping(CreateFileMappingW(INVALID_HANDLE_VALUE, nullptr, PAGE_READWRITE,
                                             static_cast<DWORD>(std::uint64_t{bytes} >> 32), static_cast<DWORD>(bytes),
                                             name.c_str()));
  if (!mapping || GetLastError() == ERROR_ALREADY_EXISTS) windows::fail("cannot make shared memory");
  data_ = map(mapping);
  handle_ = windows::as_number(mapping.release());
}

SharedMemory::SharedMemory(std::string name) : name_(std::move(name)) {
  const std::wstring wide_name = windows::wide(name_);
  data_ =
      map(windows::checked(OpenFileMappingW(FILE_MAP_WRITE, FALSE, wide_name.c_str()), "cannot open shared memory"));
  MEMORY_BASIC_INFORMATION region{};
  VirtualQuery(data_, &region, sizeof region);
  size_ = region.RegionSize;
}

SharedMemory::~SharedMemory() {
  UnmapViewOfFile(data_);
  if (handle_ != -1) CloseHandle(windows::as_handle(handle_));
}

}  // namespace tessera
