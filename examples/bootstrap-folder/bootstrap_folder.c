/* A bootstrap for ranks that anything may start, such as a shell's loop or a scheduler's job array. They meet in a
 * folder that all can reach, and that each job must have to itself:
 *
 *   export TESSERA_BOOTSTRAP=folder TESSERA_FOLDER_PATH=$(mktemp -d) TESSERA_FOLDER_SIZE=2
 *   TESSERA_FOLDER_RANK=0 ./program & TESSERA_FOLDER_RANK=1 ./program
 *
 * A value is a file named RANK.KEY, and a rank enters a fence by making RANK.fence-NUMBER. */
#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <tessera/bootstrap.h>
#include <unistd.h>

struct tessera_bootstrap_client {
  const tessera_bootstrap_events* events;
  const char* folder;
  int32_t rank;
  int32_t size;
  int fences;
  int32_t awaited; /* the first rank that has not been seen in the fence; `size` outside one */
  char value[PATH_MAX];
};
typedef tessera_bootstrap_client Client;

static int fail(tessera_error* error, const Client* client, const char* reason) {
  snprintf(error->message, sizeof error->message, "the folder %s: %s", client->folder, reason);
  return 0;
}

static Client* open_client(const tessera_host* host, const tessera_bootstrap_events* events, tessera_error* error) {
  static Client client;
  client.events = events;
  client.folder = host->setting_text(host->context, "folder.path");
  client.rank = (int32_t)host->setting_number(host->context, "folder.rank");
  client.awaited = client.size = (int32_t)host->setting_number(host->context, "folder.size");
  error->message[0] = '\0';
  if (client.size == 0) return NULL;
  unsetenv("TESSERA_FOLDER_SIZE"); /* for the programs that this rank starts */
  return &client;
}

/* The value is the target of a symbolic link, which appears whole or not at all. */
static int put(Client* client, const char* key, const char* value, tessera_error* error) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/%d.%s", client->folder, client->rank, key);
  if (symlink(value, path) == 0) return 1;
  return fail(error, client, errno == EEXIST ? "another job has used it" : strerror(errno));
}

static const char* find(Client* client, int32_t rank, const char* key) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/%d.%s", client->folder, rank, key);
  const ssize_t length = readlink(path, client->value, sizeof client->value - 1);
  if (length < 0) return NULL;
  client->value[length] = '\0';
  return client->value;
}

static int join(Client* client, int needs_all_ranks, tessera_bootstrap_job* job, tessera_error* error) {
  (void)needs_all_ranks;
  job->name = client->folder;
  job->rank = client->rank;
  job->rank_count = client->size;
  /* Endpoint addresses are secrets. */
  if (mkdir(client->folder, 0700) != 0 && errno != EEXIST) return fail(error, client, strerror(errno));
  return put(client, "joined", "1", error);
}

static int leave(Client* client, tessera_error* error) { return put(client, "left", "1", error); }

static int get(Client* client, int32_t rank, const char* key, const char** value, tessera_error* error) {
  (void)error;
  *value = find(client, rank, key);
  return 1;
}

static int enter_fence(Client* client, tessera_error* error) {
  char key[32];
  snprintf(key, sizeof key, "fence-%d", ++client->fences);
  client->awaited = 0;
  return put(client, key, "1", error);
}

static int poll_folder(Client* client, int blocks, tessera_error* error) {
  char key[32];
  snprintf(key, sizeof key, "fence-%d", client->fences);
  while (client->awaited < client->size) {
    if (find(client, client->awaited, key) != NULL) {
      if (++client->awaited == client->size) client->events->fence_ended(client->events->context);
      continue;
    }
    if (find(client, client->awaited, "aborted") != NULL) return fail(error, client, "a rank has ended the job");
    if (!blocks) break;
    usleep(1000);
  }
  return 1;
}

static intptr_t wait_handle(Client* client) {
  (void)client;
  return -1;
}

/* Nothing here can kill a process. The others fail at their next fence, or when they miss this one. */
static int abort_job(Client* client, int status, const char* message, tessera_error* error) {
  (void)status;
  (void)message;
  return put(client, "aborted", "1", error);
}

static const tessera_setting kSettings[] = {
    {"path", TESSERA_SETTING_TEXT, "", "", "A new or empty folder in which the job's ranks meet"},
    {"rank", TESSERA_SETTING_INTEGER, "", "0", "This process's rank"},
    {"size", TESSERA_SETTING_INTEGER, "", "0", "How many ranks the job has; 0 for a process on its own"},
};

const tessera_plugin* tessera_plugin_entry(void) {
  static const tessera_bootstrap kTable = {
      .plugin = {sizeof kTable, TESSERA_PLUGIN_MAJOR, TESSERA_PLUGIN_MINOR, "bootstrap", "folder",
                 "Ranks meet in a shared folder", kSettings, sizeof kSettings / sizeof *kSettings},
      .open = open_client,
      .join = join,
      .leave = leave,
      .put = put,
      .get = get,
      .enter_fence = enter_fence,
      .poll = poll_folder,
      .wait_handle = wait_handle,
      .abort = abort_job,
  };
  return &kTable.plugin;
}
