#pragma once

#include <map>
#include <optional>
#include <string>

#include "protocol/pmi_wire.hpp"

namespace tessera::manager {

// The names of MPI_Publish_name within one job. The library itself shares them with other jobs.
class Names {
 public:
  // Nothing if the request is not about names.
  std::optional<pmi::Message> serve(const pmi::Message& request);

 private:
  std::map<std::string, std::string> ports_;
};

}  // namespace tessera::manager
