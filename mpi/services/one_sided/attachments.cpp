#include "mpi/services/one_sided/attachments.hpp"

#include <algorithm>
#include <iterator>
#include <vector>

#include "mpi/base/error.hpp"

namespace tessera::mpi::rma {
namespace {

constexpr std::size_t kBytesAtOnce = std::size_t{64} << 10;

void replace_entry(Control& control, const Communicator& communicator, Run old_entry, Run new_entry) {
  const UpdateGuard guard(control, communicator);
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
  total_bytes_ += std::max(size, memory.size) - size;
  size = std::max(size, memory.size);
  if (memory.size > 0) replace_entry(control_, communicator_, {}, memory);
}

void Attachments::detach(std::int64_t address) {
  const auto entry = sizes_.extract(address);
  if (!entry) fail(ErrorClass::rma_attach, "argument base is {:#x}, where no attached memory starts", address);
  total_bytes_ -= entry.mapped();
  replace_entry(control_, communicator_, {address, entry.mapped()}, {});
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
  // The limit bounds the work, which the origin chooses. Only a datatype that overlaps itself could pass it.
  if (place.layout == nullptr || place.bytes > static_cast<std::size_t>(total_bytes_) + kBytesAtOnce) return false;
  const auto is_attached = [&](Run run) { return cover(Run{place.address + run.displacement, run.size}); };
  std::vector<Run> runs;
  for (std::size_t done = 0; done < place.bytes; done += kBytesAtOnce) {
    runs.clear();
    static_cast<const TypeLayout*>(place.layout)->append_runs(done, std::min(kBytesAtOnce, place.bytes - done), runs);
    if (!std::ranges::all_of(runs, is_attached)) return false;
  }
  return true;
}

bool is_listed(Control& control, const Communicator& communicator, Run run) {
  const UpdateGuard guard(control, communicator);
  return std::ranges::any_of(control.attached, [&](Run entry) { return contains(entry, run); });
}

void reject_range(int target, Run span) {
  fail(ErrorClass::rma_range,
       "an access to {} bytes at {:#x} touches memory that rank {} has not exposed in the window", span.size,
       span.displacement, target);
}

}  // namespace tessera::mpi::rma
