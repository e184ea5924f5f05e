#pragma once

#include <string>
#include <string_view>

namespace tessera::manager {

// Lets two processes of one user vouch for a few bytes through MUNGE, the service by which Slurm's nodes trust each
// other. Both calls throw std::runtime_error, and wait for the node's munged.
struct Munge {
  std::string sign(std::string_view bytes) const;
  // The bytes, if this user has signed them for the same purpose.
  std::string verify(const std::string& credential) const;

  std::string socket;  // munged's; empty for the usual one
  std::string purpose;
};

}  // namespace tessera::manager
