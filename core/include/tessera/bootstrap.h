/* A bootstrap plugin: how a rank speaks to the launcher that started it.
 *
 * From the launcher a rank learns its place in the job. Through the launcher's key-value store the ranks exchange
 * their endpoint addresses: each puts values, all pass a fence, and then each can get any other's.
 *
 * One thread at a time makes calls, though not always the same one. A call that fails returns 0 and fills `error`.
 * Only `poll` may wait for other ranks. A client lives as long as its process. */
#ifndef TESSERA_BOOTSTRAP_H
#define TESSERA_BOOTSTRAP_H

#include <tessera/plugin.h>

#ifdef __cplusplus
extern "C" {
#endif

/* For a key that any number of ranks may have put, all with one value, or that the launcher may have set. It is used
 * only in a job with `has_shared_keys`. */
#define TESSERA_BOOTSTRAP_ANY_RANK (-1)

typedef struct tessera_bootstrap_client tessera_bootstrap_client;

/* The plugin calls these only from within a call on its client, on the caller's thread. They make no call back. */
typedef struct tessera_bootstrap_events {
  uint32_t size;
  void* context;
  void (*fence_ended)(void* context);
  /* A PMI-1 line from the launcher that answers none of the plugin's own requests. Only with `send_lines`. */
  void (*line_received)(void* context, const char* line);
} tessera_bootstrap_events;

/* The host zeroes it and sets its size. What it points to stays valid until the next `join`. */
typedef struct tessera_bootstrap_job {
  uint32_t size;
  const char* name; /* the same in all ranks, and unlike any other job's */
  int32_t rank;
  int32_t rank_count;
  int32_t section;         /* MPI_APPNUM */
  int32_t universe_size;   /* or 0 */
  int32_t has_shared_keys; /* as in PMI-1, a key belongs to the job and not to a rank; that saves a fence at the end */
  int32_t was_spawned;     /* if so, the launcher has set the shared key PARENT_ROOT_PORT_NAME */
  /* Ranks with the same number share a node. If it is null, the host reads the shared key PMI_process_mapping, and
   * failing that takes each rank for a node of its own. */
  const int32_t* node_of_rank;
  int64_t launcher_process; /* from which this node's ranks descend, or 0 */
} tessera_bootstrap_job;

typedef struct tessera_bootstrap {
  tessera_plugin plugin; /* of the kind "bootstrap" */

  /* Null with an empty message if no launcher of this kind started the process, which is then a job of one rank.
   * Otherwise the plugin must see to it that this holds for the programs that the rank starts. Both tables outlive
   * the client. */
  tessera_bootstrap_client* (*open)(const tessera_host* host, const tessera_bootstrap_events* events,
                                    tessera_error* error);
  /* Only under Tessera's own agent can `needs_all_ranks` be 0, or a `join` follow a `leave`. */
  int (*join)(tessera_bootstrap_client* client, int needs_all_ranks, tessera_bootstrap_job* job, tessera_error* error);
  int (*leave)(tessera_bootstrap_client* client, tessera_error* error);

  /* Keys and values are printable, not empty, and hold no space; a key has only letters, digits and "-". A rank puts a
   * key once. Other ranks see the value after the next fence. */
  int (*put)(tessera_bootstrap_client* client, const char* key, const char* value, tessera_error* error);
  /* Sets `value`, which lasts until the next call, or makes it null if there is none. Except with
   * TESSERA_BOOTSTRAP_ANY_RANK, the host asks only for what that rank has put before a fence that has ended. */
  int (*get)(tessera_bootstrap_client* client, int32_t rank, const char* key, const char** value, tessera_error* error);
  /* `fence_ended` follows once all ranks have entered. One fence at a time. */
  int (*enter_fence)(tessera_bootstrap_client* client, tessera_error* error);

  /* Delivers the events that are due. With `blocks`, it waits for one. */
  int (*poll)(tessera_bootstrap_client* client, int blocks, tessera_error* error);
  /* A descriptor or event that is ready while `poll` has work; or -1, and then the host polls on a timer. */
  intptr_t (*wait_handle)(tessera_bootstrap_client* client);

  /* Has the launcher end the whole job with that status. `message` is null if the rank has printed it. */
  int (*abort)(tessera_bootstrap_client* client, int status, const char* message, tessera_error* error);

  /* Optional, for a launcher that takes PMI-1's other requests, such as spawn and publish_name. Without it, ranks
   * spawn through an mpiexec of their own, and publish names in a folder. */
  int (*send_lines)(tessera_bootstrap_client* client, const char* lines, tessera_error* error);
} tessera_bootstrap;

#ifdef __cplusplus
}
#endif

#endif
