#include "protocol/lone_reports.hpp"

namespace tessera {

void report_lone_program() {}

LoneReports::LoneReports() = default;

LoneReports::~LoneReports() = default;

bool LoneReports::take() const { return false; }

}  // namespace tessera
