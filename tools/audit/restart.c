/* Repeats the execve that started this process, so that its name, its arguments and /proc/self/exe stay the same. */
#include <sys/syscall.h>

#include "audit.h"
#include "freestanding.h"

static size_t auxiliary_value(size_t type) {
  const int file = open_to_read("/proc/self/auxv");
  if (file < 0) return 0;
  static ElfW(auxv_t) entry;
  size_t value = 0;
  for (size_t offset = 0; value == 0 && read_at(file, &entry, sizeof entry, offset); offset += sizeof entry) {
    if (entry.a_type == type) value = entry.a_un.a_val;
  }
  close_file(file);
  return value;
}

/* For a script, the kernel has put the interpreter and its option before the file's name. Null if in doubt. */
static char** original_arguments(const char* program) {
  static char magic[SELFMAG + 1];
  const int file = open_to_read(program);
  if (file < 0) return NULL;
  const bool was_read = read_at(file, magic, SELFMAG, 0);
  close_file(file);
  if (!was_read || arguments[0] == NULL) return NULL;
  if (equal(magic, ELFMAG)) return arguments;
  for (char** argument = arguments + 1; *argument != NULL; ++argument) {
    if (equal(*argument, program)) return argument;
  }
  return NULL;
}

void restart_with(const char* name, const char* value) {
  /* valgrind would not follow. And where the loader was run as a command, its options are gone. */
  if (find_last(variable("LD_PRELOAD="), "/vgpreload_") != NULL || auxiliary_value(AT_BASE) == 0) return;
  const char* const program = (const char*)auxiliary_value(AT_EXECFN); /* NOLINT(performance-no-int-to-ptr) */
  char** const words = program != NULL ? original_arguments(program) : NULL;
  if (words == NULL) return;

  static Text assignment;
  clear(&assignment);
  append(&assignment, name);
  append(&assignment, value);
  if (is_full(&assignment)) return;

  size_t count = 0;
  while (environment[count] != NULL) ++count;
  char* entries[count + 2];
  count = 0;
  for (char** entry = environment; *entry != NULL; ++entry) {
    if (after(*entry, name) == NULL) entries[count++] = *entry;
  }
  entries[count++] = assignment.bytes;
  entries[count] = NULL;
  system_call(SYS_execve, (long)program, (long)words, (long)entries, 0);
}
