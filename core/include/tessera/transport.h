/* A transport carries frames between processes: whole, in order, and exactly once. It knows nothing of MPI.
 *
 * Links.    A link is a one-way pipe to one peer, made by connect. The peer need not connect back, and may answer
 *           through another transport. A process never connects to itself, and has one link to a peer at a time.
 * Threads.  The host makes one call at a time, though not always on the same thread. Between arm and disarm it may
 *           make any call but poll; whatever that leaves to be done must make the wait handle ready.
 * Events.   Events are raised only from within poll, on its thread. An event's handler may call anything but poll,
 *           arm, disarm, disconnect and close.
 * Blocking. No call waits for a peer.
 * Failure.  Peers may join, leave or fail at any time. A link that breaks raises `failed` once and has no room from
 *           then on. A peer that closes in good order is no failure, and frames sent to it are dropped. */
#ifndef TESSERA_TRANSPORT_H
#define TESSERA_TRANSPORT_H

#include <tessera/plugin.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The most characters in an address or a region's name. Both are printable ASCII without space, '=' or ';'. */
#define TESSERA_ADDRESS_MAX 400
/* Every link carries frames of at least this size. */
#define TESSERA_FRAME_MIN 4096
/* In a long frame the bulk of the data starts at this offset, which a transport may wish to align. */
#define TESSERA_FRAME_PREFIX 16
/* The most bytes in the head of a `send`. */
#define TESSERA_HEAD_MAX 64

typedef struct tessera_endpoint tessera_endpoint; /* an open transport */
typedef struct tessera_link tessera_link;
typedef struct tessera_peer tessera_peer;     /* the host's record of another process */
typedef struct tessera_memory tessera_memory; /* a registration */

/* A process's name, unique among all that may ever meet. Those of one job differ only in their lowest TESSERA_RANK_BITS
 * bits. A job ends when one of its processes dies, but only `failed` tells it that a process of another has. */
typedef uint64_t tessera_process;
#define TESSERA_RANK_BITS 24

/* Names registered memory to a peer. Only the transport knows what the words mean. They have passed through another
 * process, so a transfer must touch no memory that a false key names, here or there. */
typedef struct tessera_key {
  uint64_t words[4];
} tessera_key;

/* What peers may do with registered memory. */
#define TESSERA_ACCESS_GET 1U
#define TESSERA_ACCESS_PUT 2U

/* A get or a put. The local memory is not registered; a transport that needs it so does that itself. */
typedef struct tessera_transfer {
  uint64_t id; /* comes back in `completed` */
  void* local;
  size_t size;
  tessera_key key;
  uint64_t offset; /* from the start of the registered memory */
} tessera_transfer;

typedef enum tessera_transfer_status {
  TESSERA_DONE,    /* the data is in its place, where any frame sent from now on finds it */
  TESSERA_STARTED, /* `completed` or `failed` follows, and the local memory is borrowed until then */
  TESSERA_DENIED,  /* it cannot be done, though part of the target may have been written; the host then uses frames */
} tessera_transfer_status;

typedef struct tessera_transport_events {
  uint32_t size;
  void* context;
  /* Gives the record to use in the other events. A name gives the same record until its `disconnect`. */
  tessera_peer* (*identify)(void* context, tessera_process name);
  /* A frame has arrived. It is aligned to 8 bytes, and valid until this returns. */
  void (*deliver)(tessera_peer* from, const void* frame, size_t size);
  /* The head of a `send` has arrived: gives the place for its body. `placed` follows, before any later frame of
   * this peer, when the whole body is there. Null if the host has no memory for it, which breaks the link. */
  void* (*place)(tessera_peer* from, const void* head, size_t head_size, size_t body_size);
  void (*placed)(tessera_peer* from);
  /* The link, having said TESSERA_FULL or TESSERA_PENDING or refused a reserve, holds nothing back and has room. */
  void (*writable)(tessera_peer* to);
  /* The transport is done with all memory that it had borrowed or was filling for this peer. */
  void (*failed)(tessera_peer* peer, const char* reason);
  /* A transfer that was TESSERA_STARTED is now TESSERA_DONE or TESSERA_DENIED. They may end in any order. */
  void (*completed)(tessera_peer* peer, uint64_t id, tessera_transfer_status status);
  /* Optional. The peer has closed in good order, and all its frames have been delivered. This lets the host
   * disconnect it, so that a process which outlives many others does not grow. */
  void (*closed)(tessera_peer* peer);
} tessera_transport_events;

typedef struct tessera_transport_setup {
  uint32_t size;
  tessera_process self;
  uint32_t local_ranks;                   /* of this job on this node; processes of other jobs may come later */
  uint32_t crowded;                       /* not 0 if they outnumber the cores, so that a peer may not be running */
  const tessera_transport_events* events; /* valid until close */
} tessera_transport_setup;

typedef enum tessera_send_result {
  TESSERA_SENT,    /* it will arrive even if this process makes no further call */
  TESSERA_PENDING, /* taken, but the rest goes out in later polls; the link has no room until `writable` */
  TESSERA_FULL,    /* not taken; try again after `writable` */
} tessera_send_result;

/* A link's capabilities. */
#define TESSERA_LINK_GET 1U
#define TESSERA_LINK_PUT 2U
/* The peer's core reads a frame where `reserve` has put it, and no get or put is ever TESSERA_STARTED. */
#define TESSERA_LINK_SHARED_MEMORY 4U
/* The peer's core, and not its card, serves gets and puts. So a small one is no quicker than a frame and its answer. */
#define TESSERA_LINK_EMULATED_RDMA 8U

/* What a link can do, and at what cost. The host picks each message's protocol from this alone. It starts as zeroes. */
typedef struct tessera_link_limits {
  size_t frame; /* the largest frame; longer data goes through `send`, or else in frames of this size */
  size_t eager; /* up to this size, sending data unasked beats first asking where to put it */
  /* Where frames are cheap, the host cuts data into pieces down to this size, so that the receiver can start on it
   * early. Leave it 0 to get as few frames as can be. */
  size_t smallest_piece;
  uint32_t capabilities;
  /* Above these sizes a get beats frames even within `eager`: for a sender that waits for the message to leave, and for
   * one that may do other work meanwhile. 0 for never. */
  size_t blocking_get;
  size_t nonblocking_get;
} tessera_link_limits;

typedef struct tessera_wait {
  intptr_t handle;    /* a descriptor that becomes readable, or a Windows event that becomes signalled */
  int32_t timeout_ms; /* poll again after this long even so; -1 for never */
} tessera_wait;

typedef struct tessera_transport {
  tessera_plugin plugin;

  /* Null on failure. */
  tessera_endpoint* (*open)(const tessera_host* host, const tessera_transport_setup* setup, tessera_error* error);
  /* Ends all links. What was TESSERA_SENT still arrives. */
  void (*close)(tessera_endpoint* endpoint);
  /* What a peer needs in order to connect. It may hold a key: the host shows it only to the job's processes. */
  const char* (*address)(tessera_endpoint* endpoint);
  /* Not 0 if this transport can carry frames to that address. */
  int (*reaches)(tessera_endpoint* endpoint, const char* address);
  /* Null on failure. The link may have no room at first. It lives until disconnect or close. */
  tessera_link* (*connect)(tessera_endpoint* endpoint, tessera_process name, const char* address,
                           tessera_link_limits* limits, tessera_error* error);

  /* Room for a frame of `size` > 0 bytes, aligned to 8, or null until `writable`. The next call is its commit. */
  void* (*reserve)(tessera_link* link, size_t size);
  /* Sends the frame just reserved, of the same size. Never TESSERA_FULL. */
  tessera_send_result (*commit)(tessera_link* link, size_t size);
  /* Does some of the waiting work, serving all peers in turn. Returns 0 only if it found none. */
  int (*poll)(tessera_endpoint* endpoint);

  /* Prepares for sleep: asks peers for a wake-up, fences, and then looks for work once more. Returns 0 if there is
   * some. Otherwise whatever gives poll work from now on, freed room included, makes the handle ready. */
  int (*arm)(tessera_endpoint* endpoint, tessera_wait* wait);
  /* Follows every arm, whatever that returned. Another thread may send in between, but does not poll. */
  void (*disarm)(tessera_endpoint* endpoint);

  /* The rest is optional, and may be null. */

  /* Sends a body of any size without copying it; the receiver sees `place` and `placed`. After TESSERA_PENDING the
   * body, though not the head, is borrowed until `writable` or `failed`. */
  tessera_send_result (*send)(tessera_link* link, const void* head, size_t head_size, const void* body,
                              size_t body_size);

  /* Drops all that concerns a process, which need not have a link, or be known at all. What was TESSERA_SENT need no
   * longer arrive. Once this returns, no memory is read or written for that process, and its record is not used again.
   * The host calls it for a peer that has closed, failed or broken the host's own protocol. */
  void (*disconnect)(tessera_endpoint* endpoint, tessera_process name);

  /* Opens memory to the peers that are given the key, with TESSERA_ACCESS_ flags. Null on failure. The host
   * deregisters it when no transfer is left, or their peers are disconnected; close deregisters the rest. */
  tessera_memory* (*register_memory)(tessera_endpoint* endpoint, void* data, size_t size, uint32_t access,
                                     tessera_key* key, tessera_error* error);
  void (*deregister_memory)(tessera_endpoint* endpoint, tessera_memory* memory);

  /* Copy from or to the peer's registered memory, whether or not the link has room for frames. They are called only on
   * links with that capability. Either needs the three calls above. */
  tessera_transfer_status (*get)(tessera_link* link, const tessera_transfer* transfer);
  tessera_transfer_status (*put)(tessera_link* link, const tessera_transfer* transfer);

  /* Makes zeroed, page-aligned memory that the processes which reach this one can attach by `name`, a buffer of
   * TESSERA_ADDRESS_MAX + 1 characters, for as long as its maker has not detached it. Null on failure. */
  void* (*share)(tessera_endpoint* endpoint, size_t size, char* name, tessera_error* error);
  void* (*attach)(tessera_endpoint* endpoint, const char* name, size_t size, tessera_error* error);
  void (*detach)(tessera_endpoint* endpoint, void* region);

  /* Like `address`, but for processes of other jobs, which may be on any node. A transport that listens only where
   * its own job needs it must listen more widely from now on. Null on failure. */
  const char* (*public_address)(tessera_endpoint* endpoint, tessera_error* error);

  /* Not 0 if it is used only where the setting `transport` names it, and not as one of "all but NAME". */
  uint32_t is_opt_in;
  /* Writes what this node has for it, such as "an RDMA card (mlx5_0)", or nothing, for `mpictl check` to point out
   * while the transport is not chosen. It needs no endpoint, and must be quick. */
  void (*find_devices)(char* text, size_t size);
} tessera_transport;

#ifdef __cplusplus
}
#endif

#endif
