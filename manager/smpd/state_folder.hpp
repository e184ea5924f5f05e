#pragma once

#include <filesystem>

namespace tessera::manager {

// Where the manager of this account, machine and port keeps its own files. Nobody else can read or change them. It is
// made if it is missing; throws std::system_error if that fails.
std::filesystem::path state_folder(int port);
// The same for admins' keys, which outlast a change of the port.
std::filesystem::path key_folder();

}  // namespace tessera::manager
