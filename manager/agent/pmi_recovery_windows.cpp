#include "manager/agent/pmi_recovery.hpp"

namespace tessera::manager {

PmiRecovery::PmiRecovery(const Handle&, Environment&) {}

PmiRecovery::~PmiRecovery() = default;

}  // namespace tessera::manager
