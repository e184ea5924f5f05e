#include "manager/mpiexec/cli/placement_flags.hpp"

#include <algorithm>
#include <array>

#include "manager/mpiexec/cli/flag_values.hpp"
#include "support/os/cores.hpp"

namespace tessera::manager {
namespace {

// Hydra also names a cache by what it holds.
std::string plain_unit_name(std::string name) {
  if (name.size() == std::size("l1dcache") - 1 && name.ends_with("cache")) name.erase(2, 1);
  if (name == "package") return "socket";
  return name == "machine" || name == "board" ? "node" : name;
}

Unit unit(Use use, const std::string& text) {
  return choice<Unit>(use, plain_unit_name(text),
                      {{"hwthread", Unit::hwthread},
                       {"core", Unit::core},
                       {"l1cache", Unit::l1cache},
                       {"l2cache", Unit::l2cache},
                       {"l3cache", Unit::l3cache},
                       {"numa", Unit::numa},
                       {"socket", Unit::socket},
                       {"node", Unit::node},
                       {"slot", Unit::unspecified},
                       {"none", Unit::none}});
}

void allow_oversubscribing(Use use) { use.options.spread.may_oversubscribe = use.options.asks_to_oversubscribe = true; }

void use_hwthreads(Use use) {
  use.options.binding.cpu = Unit::hwthread;
  use.options.spread.hwthreads_are_slots = true;
}

// Hydra's "core:4".
void set_share(Use use, Unit cpu, std::string_view text) {
  const int cpus = number(use, text, 1, kMostRanks);
  if (cpus == 1 || cpu < Unit::hwthread) return;
  use.options.binding.cpu = cpu;
  use.options.binding.cpus_per_rank = cpus;
}

// Hydra's "0+2,1+3".
void set_explicit_binding(Use use, std::string_view lists) {
  for (std::string list : split(lists, ',')) {
    std::ranges::replace(list, '+', ',');
    use.options.binding.explicit_processors.push_back(number_list(use, list, kMostProcessors));
  }
  if (use.options.binding.explicit_processors.empty())
    throw ConfigError(fmt::format("{} user: names no processor.", use.flag));
}

void set_binding(Use use, const std::string& value) {
  BindingPolicy& binding = use.options.binding;
  const std::string text = lower_case(value);
  const std::size_t colon = text.find(':');
  const std::string name = text.substr(0, colon);
  const std::string rest = colon == std::string::npos ? "" : text.substr(colon + 1);
  binding.explicit_processors.clear();
  if (name == "user") return set_explicit_binding(use, rest);
  binding.bind_to = name == "rr" ? Unit::hwthread : name == "cpu-list" ? Unit::core : unit(use, name);
  // Open MPI's modifiers, such as "overload-allowed", permit what is always permitted here.
  if (parse_integer(rest)) set_share(use, binding.bind_to, rest);
  if (rest.find("report") != std::string::npos) use.options.report_bindings = true;
}

void apply_mapping_modifier(Use use, const std::string& word) {
  Options& options = use.options;
  if (word.starts_with("pe=")) {
    options.binding.cpus_per_rank = number(use, word.substr(word.find('=') + 1), 1, kMostRanks);
  } else if (word.starts_with("pe-list=")) {
    options.binding.cpu_set = number_list(use, word.substr(word.find('=') + 1), kMostProcessors);
  } else if (parse_integer(word)) {
    set_share(use, options.binding.map_by, word);
  } else {
    choice<void (*)(Use)>(use, word,
                          {{"oversubscribe", allow_oversubscribing},
                           {"nooversubscribe", [](Use it) { it.options.spread.may_oversubscribe = false; }},
                           {"nolocal", [](Use it) { it.options.spread.avoids_this_machine = true; }},
                           {"span", [](Use it) { it.options.spread.by_node = true; }},
                           {"ordered", [](Use it) { it.options.binding.bind_to = it.options.binding.cpu; }},
                           {"hwtcpus", use_hwthreads},
                           {"corecpus", [](Use it) { it.options.binding.cpu = Unit::core; }}})(use);
  }
}

void set_ranks_per_object(Use use, Unit object, int ranks) {
  if (object < Unit::hwthread)
    throw ConfigError(fmt::format("{} needs an object, as in ppr:2:socket or ppr:N:node.", use.flag));
  if (object == Unit::node) {
    use.options.spread.ranks_per_node = ranks;
  } else {
    use.options.binding.map_by = object;
    use.options.binding.ranks_per_object = ranks;
  }
}

// [OBJECT | ppr:N:OBJECT][:MODIFIER]...
void set_mapping(Use use, const std::string& value) {
  Options& options = use.options;
  const std::vector<std::string> parts = split(lower_case(value), ':');
  std::size_t used = 0;
  if (!parts.empty() && parts[0] == "ppr") {
    used = 3;
    const Unit object = parts.size() < used ? Unit::none : unit(use, parts[2]);
    set_ranks_per_object(use, object, object == Unit::none ? 1 : number(use, parts[1], 1, kMostRanks));
  } else if (!parts.empty() && !value.starts_with(':') && !parts[0].starts_with("pe") &&
             !parts[0].ends_with("oversubscribe")) {
    used = 1;
    const Unit object = unit(use, parts[0]);
    options.spread.by_node = parts[0] == "node";
    options.binding.map_by = object == Unit::node || object == Unit::none ? Unit::unspecified : object;
    options.binding.ranks_per_object = 0;
  }
  for (; used < parts.size(); ++used) {
    const bool is_list = parts[used].starts_with("pe-list=");
    for (const std::string& word : split(parts[used], is_list ? ':' : ',')) apply_mapping_modifier(use, word);
  }
}

void set_ranking(Use use, const std::string& value) {
  const std::string name = lower_case(value.substr(0, value.find(':')));
  const Unit object = name == "fill" ? Unit::core : name == "span" ? Unit::socket : unit(use, name);
  use.options.spread.numbering =
      object == Unit::node ? Spread::Numbering::round_robin : Spread::Numbering::host_by_host;
  use.options.binding.rank_by = object == Unit::node || object == Unit::none ? Unit::unspecified : object;
}

void set_memory_policy(Use use) {
  using Kind = MemoryPolicy::Kind;
  const std::string& text = use.values[0];
  const std::size_t colon = text.find(':');
  MemoryPolicy& memory = use.options.binding.memory = {};
  memory.kind = choice<Kind>(use, text.substr(0, colon),
                             {{"none", Kind::unspecified},
                              {"firsttouch", Kind::first_touch},
                              {"bind", Kind::bind},
                              {"interleave", Kind::interleave}});
  if (colon != std::string::npos && text.substr(colon + 1) != "all")
    memory.numa_nodes = number_list(use, text.substr(colon + 1), kMostProcessors);
}

// Open MPI 5's "--display map,bind".
void set_display(Use use) {
  Options& options = use.options;
  for (const std::string& word : split(use.values[0], ',')) {
    *choice<bool*>(use, word,
                   {{"map", &options.report_map},
                    {"allocation", &options.report_map},
                    {"alloc", &options.report_map},
                    {"bindings", &options.report_bindings},
                    {"bind", &options.report_bindings}}) = true;
  }
}

// clang-format off
constexpr Flag kPlacement[] = {
    {"bind-to", "OBJECT", "Bind each rank: hwthread, core, l2cache, l3cache, numa, socket or none", [](Use use) { set_binding(use, use.values[0]); }},
    {"map-by", "HOW", "An object, node or ppr:N:OBJECT, then perhaps :PE=CORES", [](Use use) { set_mapping(use, use.values[0]); }},
    {"rank-by", "OBJECT", "Number the ranks in turn across these objects, or across nodes", [](Use use) { set_ranking(use, use.values[0]); }},
    {"cpus-per-rank,cpus-per-proc", "N", "Bind each rank to N cores", [](Use use) { use.options.binding.cpus_per_rank = count(use); }},
    {"cpu-set,cpu-list", "LIST", "Use only these cores, as in 0-3,8", [](Use use) { use.options.binding.cpu_set = number_list(use, use.values[0], kMostProcessors); }},
    {"use-hwthread-cpus", "", "Count hardware threads in place of cores", use_hwthreads},
    {"membind", "POLICY", "firsttouch, bind:NODES or interleave:NODES", set_memory_policy},
    {"wait", "", "Wait for free slots, oldest job first", [](Use use) { use.options.waits = true; }},
    {"probe", "", nullptr, [](Use use) { use.options.is_probe = true; }},
    {"nooversubscribe", "", "Refuse more ranks than slots", [](Use use) { use.options.spread.may_oversubscribe = false; }},
    {"nolocal,skip-launch-node", "", "Run no rank on this machine", [](Use use) { use.options.spread.avoids_this_machine = true; }},
    {"report-bindings", "", "Say where each rank is bound", [](Use use) { use.options.report_bindings = true; }},
    {"display-map,print-rank-map", "", "Say which ranks each host runs", [](Use use) { use.options.report_map = true; }},
    {"display", "WHAT", nullptr, set_display},
    {"display-allocation", "", nullptr, [](Use use) { use.options.report_map = true; }},
    {"oversubscribe", "", nullptr, allow_oversubscribing},
    {"npersocket", "N", nullptr, [](Use use) { set_ranks_per_object(use, Unit::socket, count(use)); }},
    {"pernode", "", nullptr, [](Use use) { set_ranks_per_object(use, Unit::node, 1); }},
    {"bynode,rr", "", nullptr, [](Use use) { set_mapping(use, "node"); }},
    {"byslot", "", nullptr, [](Use use) { set_mapping(use, "slot"); }},
    {"bycore", "", nullptr, [](Use use) { set_mapping(use, "core"); }},
    {"bysocket", "", nullptr, [](Use use) { set_mapping(use, "socket"); }},
    {"bind-to-core", "", nullptr, [](Use use) { set_binding(use, "core"); }},
    {"bind-to-socket", "", nullptr, [](Use use) { set_binding(use, "socket"); }},
    {"bind-to-none", "", nullptr, [](Use use) { set_binding(use, "none"); }},
};
// clang-format on

}  // namespace

std::span<const Flag> placement_flags() { return kPlacement; }

bool apply_placement_key(const FlagUse& use) {
  const std::string& key = use.values[0];
  const std::string& value = use.values[1];
  const bool is_on = value != "0" && lower_case(value) != "false";
  if (key == "hwloc_base_binding_policy" || key == "hwloc_default_binding_policy") {
    set_binding(use, value);
  } else if (key == "rmaps_base_mapping_policy" || key == "rmaps_default_mapping_policy") {
    set_mapping(use, value);
  } else if (key == "rmaps_base_ranking_policy" || key == "rmaps_default_ranking_policy") {
    set_ranking(use, value);
  } else if (key == "hwloc_base_use_hwthreads_as_cpus") {
    if (is_on) use_hwthreads(use);
  } else if (key == "hwloc_base_report_bindings") {
    use.options.report_bindings = is_on;
  } else {
    return false;
  }
  return true;
}

}  // namespace tessera::manager
