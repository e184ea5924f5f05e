#include "manager/mpiexec/cli/account.hpp"

#include <fmt/format.h>

#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "manager/mpiexec/cli/saved_account.hpp"
#include "manager/mpiexec/cli/text_file.hpp"
#include "manager/net/local_endpoint.hpp"
#include "manager/os/prompt.hpp"
#include "manager/os/system.hpp"
#include "support/text.hpp"

namespace tessera::manager {
namespace {

void read_password_file(const std::string& path, ClusterOptions& credentials) {
  std::vector<std::string> lines = text_lines(read_text_file(path, "password file"), path);
  std::erase(lines, "");
  if (lines.size() < 2 || trim(lines[0]).empty()) {
    throw ConfigError(fmt::format("{} must hold the account's name and its password, a line each.", path));
  }
  const std::string user(trim(lines[0]));
  if (!credentials.user.empty() && credentials.user != user) {
    throw ConfigError(fmt::format("-user names {}, but {} is for another account.", credentials.user, path));
  }
  credentials.user = user;
  credentials.password = lines[1];
}

std::string required(std::optional<std::string> answer) {
  if (!answer) throw ConfigError("the input ended before the question was answered.");
  return std::move(*answer);
}

void save_if_accepted(const SavedAccount& account) {
  if (const std::optional<std::string> refusal = refusal_of(account))
    throw std::runtime_error(
        fmt::format("the account {} is not saved, since this machine rejects it: {}", account.user, *refusal));
  save_account(account);
}

std::string save_account_from(Options options) {
  if (!kOnWindows) throw ConfigError("-register is for Windows. Here, give -user NAME or -pwdfile FILE with each job.");
  options.account.ask_for_user = true;
  const ClusterOptions given = gather_credentials(options);
  save_account({given.user, given.password.value_or("")});
  return fmt::format("The account {} is saved. mpiexec -validate checks it.", given.user);
}

}  // namespace

ClusterOptions gather_credentials(const Options& options) {
  const AccountOptions& account = options.account;
  ClusterOptions credentials{
      .phrase = options.phrase, .user = account.user, .always_use_manager = options.always_use_manager};
  if (!account.password_file.empty()) {
    read_password_file(account.password_file, credentials);
  } else if (account.password) {
    credentials.password = account.password;
    // Microsoft's -pwd is for the caller's own account, whose logon serves on this machine.
    credentials.is_saved_account = account.user.empty();
    if (account.user.empty()) credentials.user = own_user().name;
    if (account.saves_password) save_if_accepted({credentials.user, *account.password});
  } else if (account.ask_for_user || !account.user.empty()) {
    if (account.never_ask || !can_prompt()) {
      throw ConfigError(fmt::format("the account's password is needed, and {}. Give it with -pwdfile FILE.",
                                    account.never_ask ? "-noprompt forbids asking" : "there is no terminal to ask at"));
    }
    if (credentials.user.empty()) credentials.user = trim(required(prompt("Account: ")));
    credentials.password = required(prompt_for_secret(fmt::format("Password for {}: ", credentials.user)));
  } else if (std::optional<SavedAccount> saved = saved_account()) {
    credentials.user = std::move(saved->user);
    credentials.password = std::move(saved->password);
    credentials.is_saved_account = true;
  }
  return credentials;
}

std::string perform_account_task(const Options& options) {
  const std::optional<SavedAccount> saved = saved_account();
  switch (options.account.task) {
    case AccountTask::save:
      return save_account_from(options);
    case AccountTask::remove:
      return remove_saved_account() ? "The saved account is removed." : "No account was saved.";
    case AccountTask::validate:
      if (!saved) throw std::runtime_error("no account is saved. On Windows, mpiexec -register saves one.");
      if (const auto refusal = refusal_of(*saved)) {
        throw std::runtime_error(
            fmt::format("node {} refuses the account {}: {}.", host_name(), saved->user, *refusal));
      }
      return fmt::format("Node {} accepts the account {}.", host_name(), saved->user);
    default:
      return saved ? saved->user : own_user().name;
  }
}

}  // namespace tessera::manager
