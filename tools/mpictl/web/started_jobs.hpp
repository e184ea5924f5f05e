#pragma once

#include <string>

#include "tools/mpictl/web/content.hpp"
#include "tools/mpictl/web/job_form.hpp"

// This user's detached jobs, as their files tell. What only the console knows of one lies in a note beside its log, so
// that the next console finds it too.
namespace tessera::mpictl::console {

// `warning` is what mpiexec said as it started the job.
void note_started_job(const std::string& id, const JobCommand& command, const json::value& form,
                      const std::string& warning);

// The newest of those that a console has started.
json::array started_jobs();
// Empty if it has no log here.
json::object describe_job(const std::string& id);

// Both throw HttpError if there is none.
Content output_of(const std::string& id);
Content report_of(const std::string& id);

}  // namespace tessera::mpictl::console
