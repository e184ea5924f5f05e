/* Unaudited, glibc gives static TLS to every library that a program starts with. Audited, it has only what a tunable
 * allows, which is too little for ThreadSanitizer, for one. Allowing that much to all would take it from the stack of
 * every thread, so a program that needs more than the agent has allowed is restarted with what it needs. */
#include "audit.h"
#include "freestanding.h"
#include "protocol/audit_contract.h"

enum {
  kDefaultAllowance = 512, /* which is kept for dlopen */
  kAuditorsReserve = 288,  /* what glibc adds for a C library that we do not load */
  kHeadroom = 4096,
};

/* glibc skips a tunable that it does not know. This one marks what a restart has added. */
static const char kRestartMark[] = ":tessera.restarted=1:";

static size_t allowance = kDefaultAllowance;
static size_t needed = kDefaultAllowance;

/* The programs that this one starts get the variable as it was. */
void read_tls_allowance(void) {
  const char* const tunables = variable("GLIBC_TUNABLES=");
  const char* const tunable = find_last(tunables, TESSERA_AUDIT_TLS_TUNABLE);
  if (tunable != NULL) allowance = leading_number(after(tunable, TESSERA_AUDIT_TLS_TUNABLE));
  char* const mark = (char*)find_last(tunables, kRestartMark);
  if (mark != NULL) *mark = '\0';
}

/* From the file, since the program headers need not be mapped. */
static size_t tls_size(const char* path) {
  const int file = open_to_read(path);
  if (file < 0) return 0;
  static ElfW(Ehdr) header;
  static ElfW(Phdr) segments[64];
  size_t size = 0;
  if (read_at(file, &header, sizeof header, 0) && header.e_phnum <= sizeof segments / sizeof *segments &&
      read_at(file, segments, header.e_phnum * sizeof *segments, header.e_phoff)) {
    for (size_t index = 0; index < header.e_phnum; ++index) {
      if (segments[index].p_type == PT_TLS) size = segments[index].p_memsz + segments[index].p_align;
    }
  }
  close_file(file);
  return size;
}

void make_room_for_tls(const struct link_map* library) {
  /* The program itself, which glibc has counted, and the vDSO have no path. */
  if (base_name(library->l_name) == library->l_name) return;
  needed += tls_size(library->l_name);
  if (needed <= allowance + kAuditorsReserve) return;
  static Text tunables;
  const char* const before = variable("GLIBC_TUNABLES=");
  clear(&tunables);
  append(&tunables, before != NULL ? before : "");
  append(&tunables, kRestartMark);
  append(&tunables, TESSERA_AUDIT_TLS_TUNABLE);
  append_number(&tunables, needed + kHeadroom);
  if (!is_full(&tunables)) restart_with("GLIBC_TUNABLES=", tunables.bytes);
}
