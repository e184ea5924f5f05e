/* A transport carries frames between processes: whole, in order, and exactly once. It knows nothing of MPI.
 *
 * Links.    A link is a one-way pipe to one peer, made by connect. The peer need not connect back, and may answer
 *           through another transport. A process never connects to itself, nor twice to one peer.
 * Threads.  The host makes one call at a time, though not always on the same thread. Between arm and disarm it may
 *           still connect and send; whatever that leaves to be done must make the wait handle ready.
 * Events.   Events are raised only from within poll, on its thread. An event's handler may call anything but poll,
 *           arm, disarm and close.
 * Blocking. No call waits for a peer.
 * Failure.  Peers may join, leave or fail at any time. A link that breaks raises `failed` once and has no room from
 *           then on. A peer that closes in good order raises nothing, and frames sent to it are dropped. */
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
typedef struct tessera_peer tessera_peer; /* the host's record of another process */

/* A process's name, unique among all that may ever meet. Those of one job differ only in their lowest TESSERA_RANK_BITS
 * bits. A job ends when one of its processes dies, but only `failed` tells it that a process of another has. */
typedef uint64_t tessera_process;
#define TESSERA_RANK_BITS 24

typedef struct tessera_transport_events {
  uint32_t size;
  void* context;
  /* Gives the record to use in the other events. The same name always gives the same record. */
  tessera_peer* (*identify)(void* context, tessera_process name);
  /* A frame has arrived. It is aligned to 8 bytes, and valid until this returns. */
  void (*deliver)(tessera_peer* from, const void* frame, size_t size);
  /* The head of a `send` has arrived: gives the place for its body. `placed` follows, before any later frame of
   * this peer, when the whole body is there. */
  void* (*place)(tessera_peer* from, const void* head, size_t head_size, size_t body_size);
  void (*placed)(tessera_peer* from);
  /* The link, having said TESSERA_FULL or TESSERA_PENDING or refused a reserve, holds nothing back and has room. */
  void (*writable)(tessera_peer* to);
  void (*failed)(tessera_peer* peer, const char* reason);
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

typedef struct tessera_link_limits {
  size_t frame; /* the largest frame; longer data goes through `send`, or else in frames of this size */
  size_t eager; /* up to this size, sending data unasked beats first asking where to put it */
  /* Where frames are cheap, the host cuts data into pieces down to this size, so that the receiver can start on it
   * early. Leave it 0 to get as few frames as can be. */
  size_t smallest_piece;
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
  /* Null on failure. The link may have no room at first. It lives until close. */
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

  /* Copy from or to an address in the peer, whether or not it is polling. They return 0 if the system forbids it,
   * and the host then uses frames. A read `is_mutual` if the peer has data to read from this process meanwhile. */
  int (*read)(tessera_link* link, void* local, uint64_t remote, size_t size, int is_mutual);
  int (*write)(tessera_link* link, const void* local, uint64_t remote, size_t size);

  /* Makes zeroed, page-aligned memory that the processes which reach this one can attach by `name`, a buffer of
   * TESSERA_ADDRESS_MAX + 1 characters, for as long as its maker has not detached it. Null on failure. */
  void* (*share)(tessera_endpoint* endpoint, size_t size, char* name, tessera_error* error);
  void* (*attach)(tessera_endpoint* endpoint, const char* name, size_t size, tessera_error* error);
  void (*detach)(tessera_endpoint* endpoint, void* region);

  /* Like `address`, but for processes of other jobs, which may be on any node. A transport that listens only where
   * its own job needs it must listen more widely from now on. Null on failure. */
  const char* (*public_address)(tessera_endpoint* endpoint, tessera_error* error);

  /* These bytes are about to be sent. Returns not 0 if the peer should have the chance to `read` them. It may still
   * ask for frames where it finds those faster. Unless the send `is_awaited`, this process may soon stop polling for a
   * long time. For data within the eager limit the answer must not change from one time to the next.
   * Without this call, data past that limit is read. */
  int (*favours_read)(tessera_link* link, const void* data, size_t size, int is_awaited);

  /* Returns not 0 if the memory that `reserve` has just given may lie in another core's cache. The host may then
   * fill a large frame with stores that go past the caches. */
  int (*is_held_elsewhere)(tessera_link* link);

  /* Both or neither. `lend` is a `send` whose body stays borrowed until the peer has seen `placed`, which the host
   * finds out for itself. It is called only after `favours_loan` has said that so many bytes are worth that wait. */
  int (*favours_loan)(tessera_link* link, size_t body_size);
  tessera_send_result (*lend)(tessera_link* link, const void* head, size_t head_size, const void* body,
                              size_t body_size);
} tessera_transport;

#ifdef __cplusplus
}
#endif

#endif
