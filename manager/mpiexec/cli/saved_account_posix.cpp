#include "core/config/config_error.hpp"
#include "manager/mpiexec/cli/saved_account.hpp"

namespace tessera::manager {
namespace {

[[noreturn]] void refuse() {
  throw ConfigError("only Windows keeps a saved account. Here, give -user NAME or -pwdfile FILE with each job.");
}

}  // namespace

std::optional<SavedAccount> saved_account() { return std::nullopt; }
void save_account(const SavedAccount& /*account*/) { refuse(); }
bool remove_saved_account() { refuse(); }
std::optional<std::string> refusal_of(const SavedAccount& /*account*/) { refuse(); }

}  // namespace tessera::manager
