#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "manager/io/task.hpp"
#include "manager/mpiexec/world.hpp"

namespace tessera::manager {

struct StagedFile {
  std::string path;
  std::string name;
  bool is_program = false;
  std::uint64_t size = 0;
};

// What -stage and -stage-file name. Throws if one cannot be read, or if two would have the same name.
std::vector<StagedFile> files_to_stage(const Options& options, const std::vector<Section>& sections);

// Copies files to nodes, all at once and at the pace of the slowest.
class Staging {
 public:
  using Errors = std::map<Node*, std::string>;

  // Stops at the first error.
  Task<Errors> copy(const std::vector<StagedFile>& files, std::vector<Node*> nodes);
  void acknowledged(Node& node, const Staged& answer);
  void lost(Node& node);
  // `copy` returns soon, and sends nothing more.
  void cancel();

 private:
  Task<> send_file(const StagedFile& source);
  bool is_going_well() const { return errors_.empty() && !is_cancelled_; }
  int most_unanswered() const;
  void show_progress();
  void clear_progress();

  std::map<Node*, int> unanswered_;
  Errors errors_;
  bool is_cancelled_ = false;
  Condition answered_;
  std::uint64_t total_ = 0;
  std::uint64_t sent_ = 0;
  int shown_percent_ = -1;
};

}  // namespace tessera::manager
