#include "manager/smpd/journal.hpp"

#include "manager/os/clock.hpp"
#include "support/printable.hpp"

namespace tessera::manager {

void journal(log::Level level, std::string_view event) {
  if (!log::enabled(level)) return;
  log::write(level, fmt::format("{} {}", local_time_text(), printable(event.substr(0, event.find("\n  ")))));
}

}  // namespace tessera::manager
