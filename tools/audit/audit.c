/* Makes the dynamic loader take Tessera's MPI libraries in place of those that a program was built for. The agent
 * names this library in LD_AUDIT; rtld-audit(7) has the interface. Unlike LD_LIBRARY_PATH it beats an RPATH, and unlike
 * LD_PRELOAD it loads nothing into a program that asks for no MPI, and leaves the order of symbols alone. */
#include "audit.h"

#include <sys/syscall.h>

#include "freestanding.h"

#define EXPORTED __attribute__((visibility("default")))

enum { kLoaderFailureStatus = 127 };

/* With a leading zero, to tell it from the user's own. */
static const char kBindNow[] = "01";

static bool is_only_listing; /* as under ldd */
static bool has_started;
static bool has_slow_lazy_binding;

/* glibc passes these to every constructor. */
__attribute__((constructor)) static void begin(int count, char** given_arguments, char** given_environment) {
  (void)count;
  arguments = given_arguments;
  environment = given_environment;
  is_only_listing = variable("LD_TRACE_LOADED_OBJECTS=") != NULL;
  find_installation();
  read_tls_allowance();
  report_cleared_environment();
}

/* Before glibc 2.35, which brought version 2, every lazily bound call goes through the loader while it is audited. */
EXPORTED unsigned la_version(unsigned version) {
  char* const bind_now = variable("LD_BIND_NOW=");
  has_slow_lazy_binding = version < 2 && (bind_now == NULL || *bind_now == '\0');
  if (bind_now != NULL && equal(bind_now, kBindNow)) *bind_now = '\0';
  return version;
}

/* A cookie starts out as the address of its object's link_map. */
static const struct link_map* object_of(const uintptr_t* cookie) {
  return (const struct link_map*)*cookie; /* NOLINT(performance-no-int-to-ptr) */
}

/* At a later step of the search, the loader would record the other library's path for ours. */
EXPORTED char* la_objsearch(const char* name, uintptr_t* cookie, unsigned flag) {
  return (char*)(flag == LA_SER_ORIG ? redirect(name, object_of(cookie)) : name);
}

EXPORTED unsigned la_objopen(struct link_map* map, Lmid_t lmid, uintptr_t* cookie) {
  (void)cookie;
  if (lmid != LM_ID_BASE || is_only_listing) return 0;
  if (!library_opened(map)) system_call(SYS_exit_group, kLoaderFailureStatus, 0, 0, 0);
  if (has_started) return 0;
  make_room_for_tls(map);
  if (has_slow_lazy_binding && has_mpi_library()) restart_with("LD_BIND_NOW=", kBindNow);
  return 0;
}

EXPORTED unsigned la_objclose(uintptr_t* cookie) {
  library_closed(object_of(cookie));
  return 0;
}

/* The first such call comes before any constructor of the program's. */
EXPORTED void la_activity(uintptr_t* cookie, unsigned flag) {
  (void)cookie;
  if (flag == LA_ACT_CONSISTENT) has_started = true;
}
