/* The parts of the audit library. The loader makes all calls under its own lock. */
#ifndef TESSERA_AUDIT_H
#define TESSERA_AUDIT_H

#include <link.h>
#include <stdbool.h>

/* redirect.c */
void find_installation(void);
/* Our library of that name or path, or `name` itself. */
const char* redirect(const char* name, const struct link_map* requester);
/* Returns false, and says why, if the process now holds two of MPI's binary interfaces. */
bool library_opened(const struct link_map* library);
void library_closed(const struct link_map* library);
bool has_mpi_library(void);

/* static_tls.c */
void read_tls_allowance(void);
/* For each library that is loaded before the program runs. It restarts the program if there is too little room. */
void make_room_for_tls(const struct link_map* library);

/* restart.c. Runs the program again with that NAME=VALUE, before any of its code has run. Returns if it cannot. */
void restart_with(const char* name, const char* value);

/* cleared_environment.c */
void report_cleared_environment(void);

#endif
