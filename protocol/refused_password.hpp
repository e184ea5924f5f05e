#pragma once

#include <string_view>

namespace tessera {

// It ends the reason for a failed logon that may have counted towards locking the account. mpiexec acts on it.
constexpr std::string_view kPasswordRefused = "; the password is tried on no other node";

}  // namespace tessera
