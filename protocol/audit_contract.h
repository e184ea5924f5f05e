/* What the audit library (tools/audit), which is plain C, shares with the agent and mpiexec. */
#ifndef TESSERA_AUDIT_CONTRACT_H
#define TESSERA_AUDIT_CONTRACT_H

/* Within an installation. The library finds the installation from its own entry in LD_AUDIT. */
#define TESSERA_AUDIT_FILE "/libexec/tessera-audit.so"

/* Under any audit library, glibc sizes static TLS before it has loaded a program's libraries. This tunable adds room
 * for them. Its default is 512, and the agent adds 4 KiB, which each thread takes from its stack. */
#define TESSERA_AUDIT_TLS_TUNABLE "glibc.rtld.optional_static_tls="
#define TESSERA_AUDIT_AGENTS_TUNABLE TESSERA_AUDIT_TLS_TUNABLE "4608"

/* "INODE:ADDRESS": which socket PMI_FD should be, and the agent's FileServer, which has it under that number. */
#define TESSERA_AGENT_VARIABLE "MPI_AGENT_ADDRESS"

/* The PMI line for the agent when a rank runs `env -i`. */
#define TESSERA_AUDIT_CLEARED_LINE "cmd=environment_cleared"

/* Starts whatever the library writes to stderr. */
#define TESSERA_AUDIT_MESSAGE_START "tessera-audit: "

#endif
