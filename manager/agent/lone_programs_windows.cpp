#include "manager/agent/lone_programs.hpp"

namespace tessera::manager {

void LonePrograms::look_after(double) {}

}  // namespace tessera::manager
