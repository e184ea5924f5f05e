#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <string>
#include <vector>

#include "manager/agent/program_loading.hpp"
#include "protocol/audit_contract.h"
#include "support/os/installation.hpp"
#include "support/text.hpp"

namespace tessera::manager {
namespace {

// glibc silently skips a longer entry of LD_AUDIT.
constexpr std::size_t kLongestAuditEntry = 254;

// Audited, a program's libraries get their TLS from malloc. The sanitizers guess at the size of such a block, and now
// and then crash on their guess. AddressSanitizer reads LSAN_OPTIONS too.
constexpr std::string_view kSanitizerOption = "intercept_tls_get_addr=0";

constexpr std::string_view kSuppressionsFile = "/libexec/tessera-audit.supp";

// Neither LD_AUDIT nor VALGRIND_OPTS can quote its separator, so a path that holds one goes by a descriptor of this
// agent's.
std::string installed_file(std::string_view file, char separator) {
  std::string path = installation_prefix() + std::string(file);
  if (path.find(separator) == std::string::npos && path.size() <= kLongestAuditEntry) return path;
  static const int folder = ::open(installation_prefix().c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC);
  return fmt::format("/proc/{}/fd/{}{}", ::getpid(), folder, file);
}

// Of a variable that holds a list.
struct Item {
  std::string variable;
  char separator;
  std::string text;
  std::string_view ending;  // the same in every installation
};

std::vector<Item> audit_items() {
  return {{"LD_AUDIT", ':', installed_file(TESSERA_AUDIT_FILE, ':'), TESSERA_AUDIT_FILE},
          {"GLIBC_TUNABLES", ':', TESSERA_AUDIT_AGENTS_TUNABLE, TESSERA_AUDIT_AGENTS_TUNABLE},
          {"LSAN_OPTIONS", ':', std::string(kSanitizerOption), kSanitizerOption},
          {"TSAN_OPTIONS", ':', std::string(kSanitizerOption), kSanitizerOption},
          {"VALGRIND_OPTS", ' ', "--suppressions=" + installed_file(kSuppressionsFile, ' '), kSuppressionsFile}};
}

// Ours is the first in its list, so that the user's own items beat it.
void add(Environment& environment, const Item& item) {
  const std::string own = environment.find(item.variable).value_or("");
  environment.set(item.variable, own.empty() ? item.text : item.text + item.separator + own);
}

void remove(Environment& environment, const Item& item) {
  std::vector<std::string> items = split(environment.find(item.variable).value_or(""), item.separator);
  if (std::erase_if(items, [&](const std::string& old) { return old.ends_with(item.ending); }) == 0) return;
  items.empty() ? environment.erase(item.variable) : environment.set(item.variable, join(items, {&item.separator, 1}));
}

}  // namespace

void choose_mpi_library(Environment& environment, bool keeps_mpi) {
  const std::vector<Item> items = audit_items();
  const bool is_nested = environment.find("LD_AUDIT").value_or("").find(TESSERA_AUDIT_FILE) != std::string::npos;
  const bool redirects = !keeps_mpi && ::access(items.front().text.c_str(), R_OK) == 0;
  for (const Item& item : items) {
    if (is_nested) remove(environment, item);
    if (redirects) add(environment, item);
  }
}

// The audit library sees what a program really loads.
void check_mpi_library(const std::string& /*program*/, const Environment& /*environment*/) {}

}  // namespace tessera::manager
