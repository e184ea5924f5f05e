#pragma once

#include <filesystem>

// The service and the installer run this folder's programs as SYSTEM, and every user has them on the PATH.
namespace tessera::installer {

// Makes the folder, or takes an empty one, so that all may read it and only administrators change it. One that has
// other things in it keeps its access list.
void claim_folder(const std::filesystem::path& folder);
// The same for the folder of an earlier installation, with all that is in it.
void reclaim_folder(const std::filesystem::path& folder);
// Throws if others could change or replace it.
void require_safe(const std::filesystem::path& path);

}  // namespace tessera::installer
