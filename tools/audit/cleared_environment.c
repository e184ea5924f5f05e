/* Behind `env -i` a program has neither this library nor the job's variables, and would run alone without a word. So
 * `env` itself, the last process that has them, tells the agent. */
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "audit.h"
#include "freestanding.h"
#include "protocol/audit_contract.h"

static bool is_about_to_clear_environment(void) {
  if (arguments[0] == NULL || !equal(base_name(arguments[0]), "env")) return false;
  for (char** option = arguments + 1; *option != NULL && **option == '-'; ++option) {
    if (equal(*option, "-") || after(*option, "-i") != NULL || after(*option, "--ignore-e") != NULL) return true;
  }
  return false;
}

void report_cleared_environment(void) {
  if (!is_about_to_clear_environment()) return;
  const char* const descriptor = variable("PMI_FD=");
  const char* const agent = variable(TESSERA_AGENT_VARIABLE "=");
  if (descriptor == NULL || agent == NULL) return;
  static Text file;
  describe_descriptor(&file, leading_number(descriptor));
  const char* const inode = after(file.bytes, "socket:[");
  if (inode == NULL || leading_number(inode) != leading_number(agent)) return;
  static const char kLine[] = TESSERA_AUDIT_CLEARED_LINE "\n";
  static struct iovec line = {(void*)kLine, sizeof kLine - 1};
  static const struct msghdr kMessage = {.msg_iov = &line, .msg_iovlen = 1};
  system_call(SYS_sendmsg, (long)leading_number(descriptor), (long)&kMessage, MSG_NOSIGNAL, 0);
}
