// Behind a wrapper that drops the job's variables, a rank's program takes itself for a job of one. So every program
// that finds no launcher tells the nearest agent among its ancestors. On Windows nothing is told.
#pragma once

namespace tessera {

// Never blocks or fails. Without such an agent it has no effect.
void report_lone_program();

// The agent's side. It hears only processes of its own user.
class LoneReports {
 public:
  LoneReports();
  ~LoneReports();
  LoneReports(const LoneReports&) = delete;
  LoneReports& operator=(const LoneReports&) = delete;

  // Takes one, if any has come.
  bool take() const;

 private:
  int socket_ = -1;  // NOLINT(clang-diagnostic-unused-private-field): on Windows
};

}  // namespace tessera
