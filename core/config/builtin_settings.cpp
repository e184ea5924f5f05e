#include "core/config/builtin_settings.hpp"

namespace tessera {
namespace {

// clang-format off
constexpr tessera_setting kSettings[] = {
    {"transport", TESSERA_SETTING_LIST, "", "shm,tcp", "For each peer, the first of these that reaches it carries the messages; ^NAME means all but NAME"},
    {"auth", TESSERA_SETTING_TEXT, "", "password", "The plugin with which managers prove themselves to each other"},
    {"launcher", TESSERA_SETTING_TEXT, "", "auto", "The plugin that starts processes; auto is this system's"},
    {"bootstrap", TESSERA_SETTING_TEXT, "", "auto", "The plugin with which a rank speaks to another launcher than mpiexec; auto goes by the launcher's variables"},
    {"plugin_path", TESSERA_SETTING_LIST, "", "", "Folders to search for plugins, before the installation's"},
    {"nodes", TESSERA_SETTING_LIST, "", "", "The service's node list: HOST or HOST:SLOTS, in which HOST may be a range such as pc[01-20]"},
    {"log.level", TESSERA_SETTING_CHOICE, "error,warning,info,debug", "warning", "How much is logged: error, warning, info or debug"},

    {"smpd.port", TESSERA_SETTING_INTEGER, "", "8676", "The TCP port on which managers listen"},
    {"smpd.allow_root", TESSERA_SETTING_BOOLEAN, "", "false", "Whether root or SYSTEM may run a job for the network"},
    {"smpd.min_uid", TESSERA_SETTING_INTEGER, "", "1000", "Accounts with a lower number, the system's own, may run no job for the network"},
    {"smpd.allow_users", TESSERA_SETTING_LIST, "", "", "The only accounts, and groups as @NAME, that may run a job for the network; empty for all"},
    {"smpd.accounts", TESSERA_SETTING_LIST, "", "", "Accounts that have another name on this node: THERE=HERE"},
    {"smpd.when_full", TESSERA_SETTING_CHOICE, "share,wait", "share", "What a job does when there are too few free slots: share the least loaded nodes, or wait"},
    {"smpd.max_ranks", TESSERA_SETTING_INTEGER, "", "0", "The most ranks that one user has running; 0 for no limit"},
    {"smpd.max_time", TESSERA_SETTING_INTEGER, "seconds", "0", "How long a job may run; 0 for no limit"},
    {"smpd.connect_timeout", TESSERA_SETTING_INTEGER, "seconds", "10", "How long each step of reaching a node's manager may take"},
    {"smpd.skip_timeout", TESSERA_SETTING_INTEGER, "seconds", "2", "How long a node of the service's list has to show that it is switched on"},
    {"smpd.link_timeout", TESSERA_SETTING_INTEGER, "seconds", "20", "How long another manager's machine may be unreachable before its jobs are ended"},

    {"deadlock", TESSERA_SETTING_CHOICE, "abort,warn,off", "abort", "What mpiexec does when it has proved a deadlock: abort, warn or off"},
    {"mpiexec.grace", TESSERA_SETTING_INTEGER, "seconds", "2", "How long ranks have to end after Ctrl-C, SIGTERM or a timeout, before they are killed"},
    {"trace.events", TESSERA_SETTING_INTEGER, "", "2000000", "The most events in a trace, shared equally among the ranks; each takes 72 bytes"},

    {"wait.spin", TESSERA_SETTING_INTEGER, "microseconds", "30", "How long a waiting rank polls before it yields its core"},
    {"wait.yield", TESSERA_SETTING_INTEGER, "microseconds", "2000", "How long a waiting rank yields before it sleeps"},
    {"protocol", TESSERA_SETTING_CHOICE, "auto,eager,get,put", "auto", "Sends every message that it can by one protocol: eager, get or put; auto picks by size"},
    {"eager.budget", TESSERA_SETTING_BYTES, "bytes", "48MiB", "The most memory that a rank spends on messages that await their receives"},
    {"huge_pages", TESSERA_SETTING_BOOLEAN, "", "true", "Move the buffers of frequent large messages onto huge pages, which the system pins much faster"},

    {"communicators.limit", TESSERA_SETTING_INTEGER, "", "32768", "The most that a rank holds at once, so that a leak is an error before it fills the memory"},
    {"connect.timeout", TESSERA_SETTING_INTEGER, "seconds", "300", "How long MPI_Comm_connect waits to be accepted; 0 is for ever"},
    {"names.folder", TESSERA_SETTING_TEXT, "", "", "Where jobs leave published names for each other; by default ~/.cache/tessera/names"},
};
// clang-format on

}  // namespace

std::span<const tessera_setting> builtin_settings() { return kSettings; }

}  // namespace tessera
