#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "mpi/base/process_name.hpp"

namespace tessera::mpi {

// What the text from MPI_Open_port stands for. Whoever knows it can reach the process, so it is a secret.
struct PortName {
  // Both throw ErrorClass::port.
  static PortName parse(std::string_view text);
  std::string text() const;

  ProcessName owner;
  std::uint32_t number;
  std::string address;
};

}  // namespace tessera::mpi
