#pragma once

#include <list>
#include <string>
#include <vector>

#include "tools/mpictl/check/findings.hpp"
#include "tools/mpictl/check/probes.hpp"

namespace tessera::mpictl {

// A folder that a job needs on every node. That a node has one of the same name says little, since an empty mount point
// has it too. So the nodes look for a file that is put there for the length of the check.
class MarkedFolder {
 public:
  MarkedFolder(std::string path, bool is_home, bool is_working, Findings& findings);
  MarkedFolder(const MarkedFolder&) = delete;
  MarkedFolder& operator=(const MarkedFolder&) = delete;
  ~MarkedFolder();

  const std::string& path() const { return path_; }
  const std::string& entry() const { return entry_; }

  // `index` is this folder's among each inspection's.
  void judge(const std::vector<NodeProbe>& probes, std::size_t index, Findings& findings) const;
  // Whether the node takes our file for its own user's, as NFS version 4 can across different numbers.
  bool shows_same_owner(const Inspection& inspection, std::size_t index) const;

 private:
  bool concerns(const NodeProbe& probe, std::size_t index) const;
  std::string title() const;

  std::string path_;
  bool is_home_;
  bool is_working_;
  std::string entry_;  // our file or, where none can be made, one that is there anyway
  bool is_marked_ = false;
};

// The working folder, and on Linux the home folder.
std::list<MarkedFolder> mark_folders(Findings& findings);

}  // namespace tessera::mpictl
