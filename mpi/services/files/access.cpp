#include "mpi/services/files/access.hpp"

#include <numeric>
#include <optional>
#include <vector>

#include "mpi/base/error.hpp"
#include "mpi/services/collectives/values.hpp"
#include "mpi/services/files/agreement.hpp"

namespace tessera::mpi::files {
namespace {

bool is_at(const Place& place, Pointer pointer) { return place == Place(pointer); }

// An access, checked, and with its data as the file stores them.
class StoredForm {
 public:
  StoredForm(const File& file, const Place& place, Access what) : view_(file.view()), what_(std::move(what)) {
    const bool is_write = what_.direction == Direction::write;
    is_write ? file.require_writable() : file.require_readable();
    if (!is_at(place, Pointer::shared)) file.require_random_access();
    const Representation& representation = view_->representation();
    const std::int64_t bytes = representation.stored_bytes(what_.elements);
    if (bytes % view_->unit() != 0) {
      fail(ErrorClass::type, "the data have {} bytes, which is not a whole number of the view's etypes of {}", bytes,
           view_->unit());
    }
    if (view_->is_empty()) {
      if (is_write && bytes > 0)
        fail(ErrorClass::io, "there are {} bytes to write, but the view's filetype is empty", bytes);
    } else if (representation.is_native()) {
      data_ = what_.elements.buffer();
    } else {
      const std::span<std::byte> stored = converted_.take(bytes);
      if (is_write) representation.encode(what_.elements, stored);
      data_ = Buffer::contiguous(stored.data(), stored.size());
    }
  }

  std::int64_t etypes() const { return static_cast<std::int64_t>(data_.bytes) / view_->unit(); }

  IoOperation operation_at(std::int64_t position) const {
    view_->check_reach(position, static_cast<std::int64_t>(data_.bytes));
    return {what_.direction, view_, position, data_};
  }

  // Ends it, after so many stored bytes were moved.
  Status conclude(std::int64_t moved) const {
    const Representation& representation = view_->representation();
    const auto bytes = static_cast<std::size_t>(moved);
    if (representation.is_native()) return {.bytes = bytes};
    if (what_.direction == Direction::write) return {.bytes = what_.elements.buffer().bytes};
    return {.bytes = representation.decode({data_.base, bytes}, what_.elements)};
  }

 private:
  Ref<const View> view_;
  Access what_;
  GrowingScratch converted_;
  Buffer data_;
};

std::int64_t offset_at(const File& file, const Place& place) {
  return is_at(place, Pointer::individual) ? file.pointer : std::get<std::int64_t>(place);
}

// The individual pointer does not pass the end of the file, so that a reader can go on when the file has grown.
void move_past_accessed(File& file, std::int64_t start, std::int64_t moved) {
  file.pointer = start + (moved + file.view().unit() - 1) / file.view().unit();
}

Task claim_in_rank_order(CollectiveCall call, File& file, std::int64_t etypes, std::int64_t& offset) {
  std::vector<std::int64_t> sizes(static_cast<std::size_t>(file.comm().size()));
  co_await allgather(call, bytes_of(etypes), blocks_of(sizes));
  co_await file.shared_pointer.settle(call);
  const std::int64_t start = file.shared_pointer.settled_value();
  offset = std::accumulate(sizes.begin(), sizes.begin() + file.comm().rank(), start);
  file.shared_pointer.move_to(std::accumulate(sizes.begin(), sizes.end(), start));
}

// A rank whose own arguments or data are at fault still takes part, with nothing, so that the others do not hang.
Task collective(Ref<File> file, Place place, Access what, bool is_blocking) {
  Request& self = co_await ThisRequest{};
  const CollectiveCall call(file->comm());
  std::optional<StoredForm> form;
  std::exception_ptr failure = failure_of([&] { form.emplace(*file, place, what); });
  const std::int64_t etypes = form ? form->etypes() : 0;

  std::int64_t offset = 0;
  if (is_at(place, Pointer::shared)) {
    co_await claim_in_rank_order(call, *file, etypes, offset);
  } else {
    offset = offset_at(*file, place);
  }
  IoOperation operation{what.direction, file->view(), 0, {}};
  if (!failure) failure = failure_of([&] { operation = form->operation_at(file->position_of(offset)); });
  const bool moves_pointer = !failure && is_at(place, Pointer::individual);
  if (moves_pointer) file->pointer += etypes;

  std::int64_t moved = 0;
  co_await two_phase_io(call, *file, operation, moved);
  if (failure) std::rethrow_exception(failure);
  if (moves_pointer && is_blocking) move_past_accessed(*file, offset, moved);
  self.status = form->conclude(moved);
}

}  // namespace

Status access(File& file, Place place, const Access& what) {
  const StoredForm form(file, place, what);
  const std::int64_t offset =
      is_at(place, Pointer::shared) ? file.shared_pointer.advance(form.etypes()) : offset_at(file, place);
  const std::int64_t moved = independent_io(file, form.operation_at(file.position_of(offset)));
  if (is_at(place, Pointer::individual)) move_past_accessed(file, offset, moved);
  return form.conclude(moved);
}

Ref<Request> start_access(File& file, Place place, const Access& what) {
  Ref<Signal> request = make_ref<Signal>();
  request->status = access(file, place, what);
  request->complete();
  return request;
}

Status access_all(File& file, Place place, const Access& what) { return collective(file, place, what, true).wait(); }

Ref<Request> start_access_all(File& file, Place place, const Access& what) {
  Ref<Request> request = collective(file, place, what, false).request();
  request->owner = file;
  return request;
}

void begin_access_all(File& file, Place place, const Access& what) {
  file.require_no_split_call();
  file.split_call = collective(file, place, what, false).request();
  // Until it has claimed its place, the shared pointer is not to be used.
  if (is_at(place, Pointer::shared)) wait_until([&] { return file.split_call->is_complete(); });
}

Status end_access_all(File& file) {
  if (!file.split_call) fail(ErrorClass::io, R"(no split collective call on "{}" has begun)", file.name);
  return std::exchange(file.split_call, nullptr)->wait();
}

}  // namespace tessera::mpi::files
