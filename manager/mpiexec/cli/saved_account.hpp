// The account that "mpiexec -register" keeps in the system's own store. Only Windows has one: on Linux nothing is
// saved, and the other calls throw ConfigError.
#pragma once

#include <optional>
#include <string>

namespace tessera::manager {

struct SavedAccount {
  std::string user;
  std::string password;
};

std::optional<SavedAccount> saved_account();
void save_account(const SavedAccount& account);
// False if there was none.
bool remove_saved_account();

// Why this machine does not accept the account, or nothing if it does.
std::optional<std::string> refusal_of(const SavedAccount& account);

}  // namespace tessera::manager
