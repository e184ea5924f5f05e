#include "manager/logs/job_log_writer.hpp"

#include <ctime>

#include "manager/logs/log_files.hpp"
#include "manager/logs/retention.hpp"
#include "support/os/host_name.hpp"
#include "support/paths.hpp"

namespace tessera::manager {

JobLogWriter::JobLogWriter(const std::string& id, const std::string& program)
    : record_{host_name(), program, std::time(nullptr)} {
  make_private_folder(job_logs_folder());
  try {
    output_ = open_log_file(log_path(id), LogAccess::append);
    record_file_ = open_log_file(record_path(id), LogAccess::rewrite);
    hold_file_lock(record_file_);
    if (const std::error_code error = publish())
      throw std::system_error(error, "cannot write the job's log in " + to_utf8(job_logs_folder()));
  } catch (const std::system_error&) {
    remove_job_log(id);
    throw;
  }
}

void JobLogWriter::start_heartbeat() {
  heartbeat_ = std::thread([this] {
    std::unique_lock lock(mutex_);
    while (!stop_requested_.wait_for(lock, kLogHeartbeat, [this] { return is_stopping_; })) {
      lock.unlock();
      note_write_error(flush_file(output_));
      publish();
      lock.lock();
    }
  });
}

void JobLogWriter::stop_heartbeat() {
  if (!heartbeat_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
  }
  stop_requested_.notify_one();
  heartbeat_.join();
}

void JobLogWriter::note_write_error(std::error_code error) {
  const std::lock_guard lock(mutex_);
  if (error && record_.write_error.empty()) record_.write_error = error.message();
}

void JobLogWriter::finish(int status) {
  stop_heartbeat();
  note_write_error(flush_file(output_));
  record_.has_ended = true;
  record_.status = status;
  publish();
}

std::error_code JobLogWriter::publish() {
  std::unique_lock lock(mutex_);
  const std::string bytes = encode_record(record_);
  lock.unlock();
  const std::error_code error = rewrite_file(record_file_, bytes);
  return error ? error : flush_file(record_file_);
}

}  // namespace tessera::manager
