#pragma once

#include <condition_variable>
#include <mutex>
#include <string>
#include <system_error>
#include <thread>

#include "manager/io/handle.hpp"
#include "manager/logs/log_record.hpp"

namespace tessera::manager {

// Holds a job's log open, and keeps its record up to date.
class JobLogWriter {
 public:
  // Makes the log if it is missing. Throws std::runtime_error, also if the disk is full.
  JobLogWriter(const std::string& id, const std::string& program);
  JobLogWriter(const JobLogWriter&) = delete;
  JobLogWriter& operator=(const JobLogWriter&) = delete;
  ~JobLogWriter() { stop_heartbeat(); }

  // For the job's stdout and stderr.
  const Handle& output() const { return output_; }

  // On a thread, since a file server may keep it waiting. It has the signal mask of the caller.
  void start_heartbeat();
  void note_write_error(std::error_code error);
  void finish(int status);

 private:
  void stop_heartbeat();
  std::error_code publish();

  Handle record_file_;
  Handle output_;
  std::thread heartbeat_;

  std::mutex mutex_;  // for what follows
  std::condition_variable stop_requested_;
  bool is_stopping_ = false;
  LogRecord record_;
};

}  // namespace tessera::manager
