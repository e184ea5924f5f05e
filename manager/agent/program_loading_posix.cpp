#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <vector>

#include "manager/agent/program_loading.hpp"
#include "protocol/audit_contract.h"
#include "support/os/installation.hpp"
#include "support/text.hpp"

namespace tessera::manager {
namespace {

// glibc silently skips a longer entry of LD_AUDIT.
constexpr std::size_t kLongestAuditEntry = 254;

// Audited, a program's libraries get their TLS from malloc. LeakSanitizer, on its own or within AddressSanitizer,
// guesses at the size of such a block, and now and then crashes on its guess. It finds the blocks without.
constexpr std::string_view kSanitizerOption = "intercept_tls_get_addr=0";

// LD_AUDIT cannot quote a colon, so such an installation goes by a descriptor of this agent's.
std::string audit_library() {
  std::string path = installation_prefix() + TESSERA_AUDIT_FILE;
  if (path.find(':') == std::string::npos && path.size() <= kLongestAuditEntry) return path;
  static const int folder = ::open(installation_prefix().c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC);
  return fmt::format("/proc/{}/fd/{}{}", ::getpid(), folder, TESSERA_AUDIT_FILE);
}

// In a list with colons, where a later item beats an earlier one.
void replace_item(Environment& environment, const std::string& name, std::string_view ending,
                  std::optional<std::string_view> item) {
  std::vector<std::string> items = split(environment.find(name).value_or(""), ':');
  const auto removed = std::erase_if(items, [&](const std::string& old) { return old.ends_with(ending); });
  if (!item && removed == 0) return;
  if (item) items.emplace(items.begin(), *item);
  items.empty() ? environment.erase(name) : environment.set(name, join(items, ":"));
}

}  // namespace

void choose_mpi_library(Environment& environment, bool keeps_mpi) {
  const std::string library = audit_library();
  const bool redirects = !keeps_mpi && ::access(library.c_str(), R_OK) == 0;
  const bool was_redirected = environment.find("LD_AUDIT").value_or("").find(TESSERA_AUDIT_FILE) != std::string::npos;
  if (!redirects && !was_redirected) return;
  const auto if_wanted = [&](std::string_view item) { return redirects ? std::optional(item) : std::nullopt; };
  replace_item(environment, "LD_AUDIT", TESSERA_AUDIT_FILE, if_wanted(library));
  replace_item(environment, "GLIBC_TUNABLES", TESSERA_AUDIT_AGENTS_TUNABLE, if_wanted(TESSERA_AUDIT_AGENTS_TUNABLE));
  replace_item(environment, "LSAN_OPTIONS", kSanitizerOption, if_wanted(kSanitizerOption));
}

}  // namespace tessera::manager
