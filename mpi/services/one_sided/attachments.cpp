#include "mpi/services/one_sided/attachments.hpp"

#include <algorithm>
#include <iterator>
#include <mutex>
#include <vector>

#include "mpi/base/error.hpp"

namespace tessera::mpi::rma {
namespace {

void replace_entry(Control& control, Run old_entry, Run new_entry) {
  const std::lock_guard lock(control.update_lock);
  auto* const entry = std::ranges::find(control.attached, old_entry);
  if (entry != control.attached.end()) *entry = new_entry;
}

}  // namespace

void Attachments::attach(Run memory) {
  const auto next = sizes_.lower_bound(memory.displacement + std::max<std::int64_t>(memory.size, 1));
  if (next != sizes_.begin()) {
    const auto [address, size] = *std::prev(next);
    if (address + size > memory.displacement && memory.size > 0 && size > 0) {
      fail(ErrorClass::rma_attach, "the {} bytes at {:#x} overlap the {} bytes at {:#x}, which are attached already",
           memory.size, memory.displacement, size, address);
    }
  }
  std::int64_t& size = sizes_[memory.displacement];
  size = std::max(size, memory.size);
  if (memory.size > 0) replace_entry(control_, {}, memory);
}

void Attachments::detach(std::int64_t address) {
  const auto entry = sizes_.extract(address);
  if (!entry) fail(ErrorClass::rma_attach, "argument base is {:#x}, where no attached memory starts", address);
  replace_entry(control_, {address, entry.mapped()}, {});
}

bool Attachments::cover(Run run) const {
  auto piece = sizes_.upper_bound(run.displacement);
  if (piece == sizes_.begin()) return false;
  std::int64_t reached = run.displacement;
  for (--piece; piece != sizes_.end() && piece->first <= reached && reached < run.end(); ++piece) {
    reached = std::max(reached, piece->first + piece->second);
  }
  return reached >= run.end();
}

bool Attachments::cover(const Place& place) const {
  if (cover(place.span)) return true;
  if (place.layout == nullptr) return false;
  std::vector<Run> runs;
  static_cast<const TypeLayout*>(place.layout)->append_runs(0, place.bytes, runs);
  return std::ranges::all_of(runs, [&](Run run) { return cover(Run{place.address + run.displacement, run.size}); });
}

bool is_listed(Control& control, Run run) {
  const std::lock_guard lock(control.update_lock);
  return std::ranges::any_of(control.attached, [&](Run entry) { return contains(entry, run); });
}

void reject_unattached(int target, Run span) {
  fail(ErrorClass::rma_range, "an access to {} bytes at {:#x} touches memory that rank {} has not attached", span.size,
       span.displacement, target);
}

}  // namespace tessera::mpi::rma
