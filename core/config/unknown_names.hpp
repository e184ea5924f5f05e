#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/config/settings.hpp"

// What somebody meant by a name that is no setting's.
namespace tessera {

constexpr const char* kSecretAdvice =
    "a password is not a setting, since every user can read those. Remove it, and store it with \"smpd -setphrase\". "
    "The setting password.file says where that keeps it.";

// Whether any of its parts is a word such as "password" or "phrase". Neither the rest nor the value may then be shown.
bool names_a_secret(std::string_view name);

// Whole sentences, which follow the assignment's origin.
std::string explain_unknown_name(const Assignment& assignment, const std::vector<std::string>& known);

}  // namespace tessera
