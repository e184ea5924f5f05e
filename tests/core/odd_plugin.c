/* A transport that nobody opens. A macro chooses what is odd about it. */
#include <stdlib.h>
#include <string.h>
#include <tessera/transport.h>

#ifdef ALIEN
TESSERA_PLUGIN_EXPORT int something_else(void) { return 0; }
#else
const tessera_plugin* tessera_plugin_entry(void) {
  static const tessera_setting kSettings[] = {{"depth", TESSERA_SETTING_INTEGER, "", "7", "how deep"}};
  static tessera_transport table;
  memset(&table, 1, sizeof table);
  table.plugin = (tessera_plugin){
      sizeof table, TESSERA_PLUGIN_MAJOR, TESSERA_PLUGIN_MINOR, "transport", NAME, "odd", kSettings, 1};
#if defined(OLDER)
  table.plugin.minor = 0;
  table.plugin.size = offsetof(tessera_transport, send);
#elif defined(SENDING) || defined(LENDING)
  /* Version 1.0 had ten calls after `send`, of which `lend` was the last. */
  static struct {
    char up_to_send[offsetof(tessera_transport, send) + sizeof table.send];
    void (*later[10])(void);
  } old;
  table.plugin.minor = 0;
  table.plugin.size = sizeof old;
  memcpy(old.up_to_send, &table, sizeof old.up_to_send);
#ifdef LENDING
  old.later[9] = abort;
#endif
  return (const tessera_plugin*)&old;
#elif defined(KEYLESS)
  table.register_memory = NULL;
  table.deregister_memory = NULL;
#elif defined(FUTURE)
  table.plugin.major = TESSERA_PLUGIN_MAJOR + 1;
#elif defined(HOLLOW)
  table.poll = NULL;
#elif defined(MISNAMED)
  table.plugin.name = "other";
#endif
  return &table.plugin;
}
#endif
