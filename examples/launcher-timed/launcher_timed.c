/* A launcher that reports how long each process ran:
 *
 *   mpiexec --mca plugin_path FOLDER --mca launcher timed --mca timed.shortest 0 -n 4 ./program
 *
 * Most sites want to add to the way processes start, not to replace it. So this one copies the table of the installed
 * POSIX launcher, and wraps four of its calls. A process has only one keeper, so the state can be static. */
#define _POSIX_C_SOURCE 200809L /* NOLINT(bugprone-reserved-identifier) */
#include <dlfcn.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <tessera/launcher.h>
#include <time.h>

#ifndef POSIX_LAUNCHER
#define POSIX_LAUNCHER "/usr/local/lib/tessera/launcher-posix.so"
#endif

typedef struct running {
  tessera_child child;
  double started;
  struct running* next;
} running;

static tessera_launcher posix;
static const tessera_host* host;
static running* children;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static tessera_keeper* timed_open(const tessera_host* its_host, tessera_error* error) {
  host = its_host;
  return posix.open(its_host, error);
}

static void timed_close(tessera_keeper* keeper) {
  posix.close(keeper);
  while (children != NULL) {
    running* const killed = children;
    children = killed->next;
    free(killed);
  }
}

static tessera_spawn_result timed_spawn(tessera_keeper* keeper, const tessera_spawn_request* request,
                                        tessera_child* child, tessera_error* error) {
  running* const entry = malloc(sizeof *entry);
  if (entry == NULL) {
    snprintf(error->message, sizeof error->message, "out of memory");
    return TESSERA_SPAWN_FAILED;
  }
  const tessera_spawn_result result = posix.spawn(keeper, request, child, error);
  if (result == TESSERA_SPAWNED) {
    *entry = (running){*child, now(), children};
    children = entry;
  } else {
    free(entry);
  }
  return result;
}

static void report(const tessera_exit* ended, double seconds) {
  if (seconds < (double)host->setting_number(host->context, "timed.shortest")) return;
  char line[128];
  snprintf(line, sizeof line, "process %" PRIu64 " ran for %.3f s, and ended with status %d", ended->child, seconds,
           (int)ended->status);
  host->log(host->context, TESSERA_LOG_WARNING, line);
}

static int timed_reap(tessera_keeper* keeper, tessera_exit* ended) {
  if (!posix.reap(keeper, ended)) return 0;
  for (running** place = &children; *place != NULL; place = &(*place)->next) {
    running* const entry = *place;
    if (entry->child != ended->child) continue;
    report(ended, now() - entry->started);
    *place = entry->next;
    free(entry);
    break;
  }
  return 1;
}

const tessera_plugin* tessera_plugin_entry(void) {
  static const tessera_setting kSettings[] = {
      {"shortest", TESSERA_SETTING_INTEGER, "seconds", "1", "processes that end sooner are not reported"}};
  static tessera_launcher table;

  void* const library = dlopen(POSIX_LAUNCHER, RTLD_NOW | RTLD_LOCAL);
  if (library == NULL) return NULL;
  const tessera_plugin* (*entry)(void) = NULL;
  *(void**)&entry = dlsym(library, "tessera_plugin_entry");
  if (entry == NULL || entry()->size < sizeof posix) return NULL;

  table = posix = *(const tessera_launcher*)entry();
  table.plugin = (tessera_plugin){sizeof table,
                                  TESSERA_PLUGIN_MAJOR,
                                  TESSERA_PLUGIN_MINOR,
                                  "launcher",
                                  "timed",
                                  "the POSIX launcher, reporting how long each process ran",
                                  kSettings,
                                  1};
  table.open = timed_open;
  table.close = timed_close;
  table.spawn = timed_spawn;
  table.reap = timed_reap;
  return &table.plugin;
}
