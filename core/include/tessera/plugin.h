/* What every Tessera plugin has in common.
 *
 * A plugin is a shared library named KIND-NAME.so or KIND-NAME.dll that exports one function,
 * tessera_plugin_entry. It returns the table of its kind, which starts with a tessera_plugin and lives as long as
 * the process: plugins are never unloaded.
 *
 * Tables only grow at their end, and each starts with its size. Whoever reads one treats the members past that
 * size as null, so an older plugin keeps loading. Another major version is refused, and so is a transport of version
 * 1.0 that has any call after `send`.
 *
 * No exception or longjmp may cross this border in either direction. All text is UTF-8. A plugin may not count on
 * finding the host's symbols: all that the host offers is in the tables that it passes in. */
#ifndef TESSERA_PLUGIN_H
#define TESSERA_PLUGIN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TESSERA_PLUGIN_MAJOR 1
#define TESSERA_PLUGIN_MINOR 1

#ifdef _WIN32
#define TESSERA_PLUGIN_EXPORT __declspec(dllexport)
#else
#define TESSERA_PLUGIN_EXPORT __attribute__((visibility("default")))
#endif

/* A call that fails writes here what happened and, if it knows, what the user can do about it. */
typedef struct tessera_error {
  char message[1024];
} tessera_error;

typedef enum tessera_setting_type {
  TESSERA_SETTING_TEXT,
  TESSERA_SETTING_BOOLEAN,
  TESSERA_SETTING_INTEGER,    /* not negative */
  TESSERA_SETTING_BYTES,      /* a number, optionally with KiB, MiB or GiB */
  TESSERA_SETTING_LIST,       /* of texts that hold no comma */
  TESSERA_SETTING_PORT_RANGE, /* "any", a port, or FIRST-LAST */
  TESSERA_SETTING_GUARD,  /* a boolean that is true if any source says so, the installation's file always included */
  TESSERA_SETTING_CHOICE, /* one of the lower-case words that `unit` lists, with commas between them */
} tessera_setting_type;

/* Users know a plugin's setting as PLUGIN.NAME, such as tcp.ports. */
typedef struct tessera_setting {
  const char* name;
  tessera_setting_type type;
  const char* unit; /* or "" */
  const char* default_value;
  const char* help; /* one line */
} tessera_setting;

typedef enum tessera_log_level {
  TESSERA_LOG_ERROR,
  TESSERA_LOG_WARNING,
  TESSERA_LOG_INFO,
  TESSERA_LOG_DEBUG,
} tessera_log_level;

/* What the host offers. The table and the texts that it returns outlive whatever was opened with it, and any
 * thread may call it. Settings go by their full names and have already been checked against their types. */
typedef struct tessera_host {
  uint32_t size;
  void* context;
  /* A list's items are joined by commas. Null if there is no such setting. */
  const char* (*setting_text)(void* context, const char* name);
  /* For booleans, integers and bytes. */
  int64_t (*setting_number)(void* context, const char* name);
  /* Null if the host does not know the fact. */
  const char* (*fact)(void* context, const char* name);
  void (*log)(void* context, tessera_log_level level, const char* message);
} tessera_host;

/* The IP addresses, joined by commas, at which the job's other nodes reach this one. Empty when the whole job is on
 * this node, and unknown under another launcher than ours. */
#define TESSERA_FACT_NODE_ADDRESSES "node.addresses"
/* This node's name, for messages. */
#define TESSERA_FACT_NODE_NAME "node.name"
/* How many ranks the job has, in decimal. */
#define TESSERA_FACT_JOB_SIZE "job.size"
/* The id, in decimal, of the process from which this node's ranks descend. Unknown if no launcher started this one. */
#define TESSERA_FACT_LAUNCHER_PROCESS "launcher.process"

typedef struct tessera_plugin {
  uint32_t size; /* of the kind's whole table */
  uint16_t major;
  uint16_t minor;
  const char* kind; /* "transport", "auth", "launcher" or "bootstrap" */
  const char* name;
  const char* summary; /* one line */
  const tessera_setting* settings;
  size_t setting_count;
} tessera_plugin;

/* Must be quick and have no side effect: tools call it only to list the plugin's settings. */
TESSERA_PLUGIN_EXPORT const tessera_plugin* tessera_plugin_entry(void);

#ifdef __cplusplus
}
#endif

#endif
