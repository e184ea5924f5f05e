#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tessera::mpictl {

enum class Verdict { ok, note, fault };

// Prints what the check finds, as it comes.
class Findings {
 public:
  void report(Verdict verdict, std::string_view text);

  // What several nodes have in common is said once. The text follows "node NAME: ".
  void collect(Verdict verdict, const std::string& node, const std::string& text);
  bool has_collected(const std::string& node) const;
  void report_collected();

  bool has_fault() const { return has_fault_; }

 private:
  struct Collected {
    Verdict verdict;
    std::string text;
    std::vector<std::string> nodes;
  };

  std::vector<Collected> collected_;
  bool has_fault_ = false;
};

}  // namespace tessera::mpictl
