#pragma once

#include <filesystem>

// The machine's variables and registry values by which prompts and build tools find an MPI.
namespace tessera::installer {

// Sets those of Microsoft MPI's that are not set, and moves our bin ahead of Microsoft's in the PATH.
void publish_installation(const std::filesystem::path& folder);
// Removes those that point into this folder.
void withdraw_installation(const std::filesystem::path& folder);

}  // namespace tessera::installer
