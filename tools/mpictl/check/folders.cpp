#include "tools/mpictl/check/folders.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <random>
#include <utility>

#include "manager/net/local_endpoint.hpp"
#include "manager/os/system.hpp"
#include "manager/os/working_folder.hpp"
#include "support/paths.hpp"
#include "support/printable.hpp"

namespace tessera::mpictl {
namespace {

namespace fs = std::filesystem;
using manager::kOnWindows;

bool means_no_room(int error) {
#ifdef EDQUOT
  if (error == EDQUOT) return true;
#endif
  return error == ENOSPC;
}

}  // namespace

MarkedFolder::MarkedFolder(std::string path, bool is_home, bool is_working, Findings& findings)
    : path_(std::move(path)),
      is_home_(is_home),
      is_working_(is_working),
      entry_(fmt::format(".tessera-check-{:08x}", std::random_device()())) {
  std::ofstream marker(to_path(path_) / entry_);
  is_marked_ = marker.is_open();
  marker << "mpictl check looks for this file from each node, and then removes it.\n";
  if (is_marked_) marker.close();
  if (!marker && means_no_room(errno))
    findings.report(Verdict::fault, title() + " is full, or over its quota.\n  Make room in it.");
  if (is_marked_) return;
  std::error_code unreadable;
  const fs::directory_iterator first(to_path(path_), unreadable);
  entry_ = first != fs::directory_iterator() ? to_utf8(first->path().filename()) : ".";
}

MarkedFolder::~MarkedFolder() {
  if (std::error_code ignored; is_marked_) fs::remove(to_path(path_) / entry_, ignored);
}

std::string MarkedFolder::title() const {
  return fmt::format("{} {}", is_home_ ? "your home folder" : "the working folder", printable(path_));
}

// Under another system or another account, ranks have the node's own home. Under another system they also work there.
bool MarkedFolder::concerns(const NodeProbe& probe, std::size_t index) const {
  return probe.inspection && index < probe.inspection->folders.size() && !probe.node->this_machine &&
         probe.node->facts.windows == kOnWindows &&
         (is_working_ || probe.inspection->account == manager::own_user().name);
}

bool MarkedFolder::shows_same_owner(const Inspection& inspection, std::size_t index) const {
  return is_marked_ && index < inspection.folders.size() &&
         inspection.folders[index].entry_owner == inspection.user_number;
}

void MarkedFolder::judge(const std::vector<NodeProbe>& probes, std::size_t index, Findings& findings) const {
  const auto view_of = [&](const NodeProbe& probe) {
    return concerns(probe, index) ? std::optional(probe.inspection->folders[index]) : std::nullopt;
  };
  const bool is_shared = std::ranges::any_of(
      probes, [&](const NodeProbe& probe) { return view_of(probe).value_or(FolderView()).has_entry; });
  // Homes need not be shared. A drive's letter means nothing to a rank without -map.
  const bool may_be_local = !is_shared && (kOnWindows ? !is_network_path(path_) : is_home_);
  const FolderView here = view_folder(path_, entry_);
  const std::string remedy =
      is_shared || !is_working_
          ? "Mount the shared folder there."
          : "Mount it there, or start jobs from a folder that all nodes share, or give mpiexec -stage.";
  for (const NodeProbe& probe : probes) {
    const std::optional<FolderView> view = view_of(probe);
    if (!view) continue;
    const auto say = [&](Verdict verdict, const std::string& text) {
      findings.collect(verdict, probe.node->host, title() + text);
    };
    if (!view->error.empty()) {
      say(kOnWindows && may_be_local ? Verdict::note : Verdict::fault,
          fmt::format(" cannot be entered: {}.\n  {}", printable(view->error), remedy));
    } else if (!view->has_entry && may_be_local) {
      say(Verdict::note,
          " is not shared with this machine.\n  Start jobs from a folder that is, or give mpiexec -stage.");
    } else if (!view->has_entry) {
      say(Verdict::fault, " exists, but is not the one that this machine has.\n  " + remedy);
    } else if (is_marked_ && !view->is_writable) {
      say(Verdict::fault,
          " cannot be written to.\n  Mount and export it read-write, and give your account the same number and groups "
          "as here.");
    } else if (here.runs_programs && !view->runs_programs) {
      say(Verdict::fault, " lets no program run.\n  Mount it without noexec.");
    }
  }
}

std::list<MarkedFolder> mark_folders(Findings& findings) {
  std::list<MarkedFolder> folders;
  const std::string home = kOnWindows ? "" : home_folder().value_or("");
  std::error_code error;
  bool works_at_home = false;
  try {
    const std::string working = manager::working_folder();
    works_at_home = fs::equivalent(to_path(working), to_path(home), error);
    folders.emplace_back(working, works_at_home, true, findings);
  } catch (const std::system_error& failure) {
    findings.report(Verdict::fault, fmt::format("{}.\n  Change to a folder that exists.", failure.what()));
  }
  if (works_at_home || !home.starts_with('/')) return folders;
  if (const std::string trouble = view_folder(home, ".").error; !trouble.empty()) {
    findings.report(Verdict::fault,
                    fmt::format("your home folder {} cannot be entered on this machine: {}.\n  Mount it.",
                                printable(home), trouble));
  } else {
    folders.emplace_back(home, true, false, findings);
  }
  return folders;
}

}  // namespace tessera::mpictl
