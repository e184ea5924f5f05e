#pragma once

#include <optional>
#include <string>
#include <vector>

#include "manager/smpd/admin/admin_key.hpp"

// This account's own key, and those that its manager obeys. All throw std::runtime_error, naming the file.
namespace tessera::manager {

std::string own_key_file();
std::optional<AdminKey> read_own_key();
AdminKey require_own_key();
void store_own_key(const AdminKey& key);

std::vector<Enrolment> read_enrolled_keys();
void store_enrolled_keys(const std::vector<Enrolment>& keys);

}  // namespace tessera::manager
