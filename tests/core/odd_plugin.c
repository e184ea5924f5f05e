/* A transport that nobody opens. A macro chooses what is odd about it. */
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
