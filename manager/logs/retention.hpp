#pragma once

#include <string_view>

namespace tessera::manager {

// A log goes 30 days after its job has ended. Beyond the newest 1,000 logs or 1 GiB it goes sooner, but not within a
// day. What cannot be removed stays.
void remove_old_job_logs();

void remove_job_log(std::string_view id);

}  // namespace tessera::manager
