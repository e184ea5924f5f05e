#include "mpi/services/files/file.hpp"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <random>

#include "mpi/base/error.hpp"
#include "mpi/engine/job/runtime.hpp"
#include "mpi/services/collectives/values.hpp"
#include "mpi/services/communicators/construction.hpp"
#include "mpi/services/files/agreement.hpp"
#include "support/paths.hpp"

namespace tessera::mpi {

using namespace files;

namespace {

// On a local disk the cost is in copying, so a collective buffer should stay in the cache. Over a network it is in
// each request.
constexpr std::int64_t kLocalBufferBytes = std::int64_t{1} << 20;
constexpr std::int64_t kRemoteBufferBytes = std::int64_t{8} << 20;
constexpr std::int64_t kSmallestBuffer = 64;
constexpr std::int64_t kLargestBuffer = std::int64_t{1} << 30;
constexpr int kMostAggregatorsOnOneNode = 4;

// Programs written for ROMIO may name a driver before the path.
std::string without_driver(std::string_view name) {
  for (const std::string_view driver : {"ufs:", "nfs:", "lustre:", "gpfs:", "xfs:", "panfs:"}) {
    if (name.starts_with(driver)) return std::string(name.substr(driver.size()));
  }
  return std::string(name);
}

void check_mode(const Mode& mode) {
  if (int{mode.read_only} + int{mode.write_only} + int{mode.read_write} != 1) {
    fail(ErrorClass::amode,
         "argument amode must have exactly one of MPI_MODE_RDONLY, MPI_MODE_WRONLY and MPI_MODE_RDWR");
  }
  if (mode.read_only && (mode.create || mode.exclusive)) {
    fail(ErrorClass::amode, "argument amode has MPI_MODE_RDONLY together with MPI_MODE_CREATE or MPI_MODE_EXCL");
  }
  if (mode.read_write && mode.sequential) {
    fail(ErrorClass::amode, "argument amode has MPI_MODE_RDWR together with MPI_MODE_SEQUENTIAL");
  }
}

std::int64_t fingerprint(const Mode& mode) {
  std::int64_t bits = 0;
  for (const bool flag : {mode.read_only, mode.write_only, mode.read_write, mode.create, mode.exclusive,
                          mode.delete_on_close, mode.unique_open, mode.sequential, mode.append}) {
    bits = bits * 2 + (flag ? 1 : 0);
  }
  return bits;
}

std::optional<int> permissions_in(const Info* hints) {
  const std::string text = text_hint(hints, "file_perm").value_or("");
  int bits = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), bits, 8);
  if (error != std::errc{} || end != text.data() + text.size() || bits < 0 || bits > 0777) return std::nullopt;
  return bits;
}

// Collective. It lies beside the file, and starts the names of what this open of it may have to make there.
std::string choose_hidden_path(const Communicator& comm, const std::string& path) {
  std::uint64_t number = 0;
  if (comm.rank() == 0) {
    std::random_device random;
    number = std::uniform_int_distribution<std::uint64_t>()(random);
  }
  bcast(comm, bytes_of(number), 0).wait();
  return to_utf8(to_path(path).replace_filename(fmt::format(".mpi-{:016x}", number)));
}

}  // namespace

void files::remove(std::string_view name) { SystemFile::remove(without_driver(name)); }

File::File(Communicator& comm, std::string_view filename, Mode mode, const Info* hints, ErrorHandler& handler)
    : ErrorScope(ObjectKind::file, handler), mode_(mode) {
  if (comm.is_inter()) fail(ErrorClass::comm, "argument comm is an intercommunicator");
  name = without_driver(filename);
  comm_ = private_duplicate(comm);
  require_same(*comm_, fingerprint(mode), "argument amode");
  check_mode(mode);
  const int nodes = std::ranges::max(comm.nodes()) + 1;
  const bool is_one_node = nodes == 1;
  open_everywhere(hints, is_one_node);
  const std::string hidden_path = choose_hidden_path(*comm_, absolute_path_);
  consistency_.emplace(*comm_, *system_, Consistency::Use{!mode.read_only, mode.unique_open, is_one_node},
                       hidden_path + ".lock");
  // None writes until all have seen where the file ends.
  if (mode.append) do_together(*comm_, [&] { pointer = system_->size(); });

  buffering_.aggregators = is_one_node ? std::min({comm.size(), job().cores, kMostAggregatorsOnOneNode}) : nodes;
  buffering_.buffer_bytes = system_->file_system() == FileSystem::local ? kLocalBufferBytes : kRemoteBufferBytes;
  set_hints(hints);

  const Datatype& byte = Datatype::predefined(PredefinedType::byte);
  view_ = make_ref<View>(0, byte, byte, Representation::named("native"), !mode.read_only);
  shared_pointer.open(*comm_, is_one_node, hidden_path + ".pointer");
  shared_pointer.move_to(pointer);
}

// One rank makes the file before the others look for it.
void File::open_everywhere(const Info* hints, bool is_one_node) {
  const auto open = [&](bool is_first) {
    if (is_first != (comm_->rank() == 0)) return;
    system_.emplace(name,
                    SystemFile::Options{!mode_.write_only, !mode_.read_only, mode_.create, is_first && mode_.exclusive,
                                        permissions_in(hints), !is_one_node, !is_first});
    absolute_path_ = absolute_path(name);
  };
  do_together(*comm_, [&] { open(true); });
  do_together(*comm_, [&] { open(false); });
}

void File::close() {
  require_no_split_call();
  do_together(*comm_, [&] {
    shared_pointer.close(*comm_);
    // The standard has closing synchronise first, which is of no use to a file that is about to go.
    if (system_->has_unflushed_changes() && !mode_.delete_on_close) system_->flush();
    system_->close();
  });
  if (!mode_.delete_on_close) return;
  do_together(*comm_, [&] {
    // Another open of the same file may have deleted it already.
    if (comm_->rank() == 0 && std::filesystem::exists(to_path(absolute_path_))) SystemFile::remove(absolute_path_);
  });
}

void File::set_size(std::int64_t size) { change_size(size, &SystemFile::resize); }

void File::preallocate(std::int64_t size) { change_size(size, &SystemFile::reserve); }

void File::change_size(std::int64_t size, void (SystemFile::*change)(std::int64_t) const) {
  require_writable();
  require_random_access();
  require_same(*comm_, size, "argument size");
  if (size < 0) fail(ErrorClass::arg, "argument size is {}, which is negative", size);
  consistency_->change_size([&] { (system().*change)(size); });
}

void File::set_view(std::optional<std::int64_t> displacement, const Datatype& etype, const Datatype& filetype,
                    std::string_view representation, const Info* hints) {
  shared_pointer.settle(*comm_).wait();
  Ref<const View> view;
  do_together(*comm_, [&] {
    require_no_split_call();
    if (!displacement && !mode_.sequential) {
      fail(ErrorClass::arg, "argument disp is MPI_DISPLACEMENT_CURRENT, but the file was not opened as sequential");
    }
    view = make_ref<View>(displacement ? *displacement : byte_offset(shared_pointer.settled_value()), etype, filetype,
                          Representation::named(representation), !mode_.read_only);
  });
  view_ = view;
  pointer = 0;
  shared_pointer.move_to(0);
  set_hints(hints);
}

void File::set_hints(const Info* hints) {
  const auto take = [&](const char* key, std::int64_t& value, std::int64_t least, std::int64_t most) {
    const std::optional<std::int64_t> given = integer_hint(hints, key);
    if (given && *given > 0) value = std::clamp(*given, least, most);
  };
  take("cb_nodes", buffering_.aggregators, 1, comm_->size());
  take("cb_buffer_size", buffering_.buffer_bytes, kSmallestBuffer, kLargestBuffer);
  buffering_.is_on = boolean_hint(hints, "collective_buffering").value_or(buffering_.is_on != 0) ? 1 : 0;
  // ROMIO's third value, "automatic", is what "enable" means here.
  const auto take_switch = [&](const char* key, std::int64_t& value) {
    if (text_hint(hints, key)) value = boolean_hint(hints, key).value_or(true) ? 1 : 0;
  };
  take_switch("romio_cb_read", buffering_.includes_reads);
  take_switch("romio_cb_write", buffering_.includes_writes);
  bcast(*comm_, bytes_of(buffering_), 0).wait();
}

Ref<Info> File::hints() const {
  Ref<Info> used = make_ref<Info>();
  used->set("collective_buffering", buffering_.is_on != 0 ? "true" : "false");
  used->set("romio_cb_read", buffering_.includes_reads != 0 ? "automatic" : "disable");
  used->set("romio_cb_write", buffering_.includes_writes != 0 ? "automatic" : "disable");
  used->set("cb_nodes", std::to_string(buffering_.aggregators));
  used->set("cb_buffer_size", std::to_string(buffering_.buffer_bytes));
  if (name.size() < Info::kLongestValue) used->set("filename", name);
  add_memory_kinds(*used);
  return used;
}

void File::set_atomic(bool is_atomic) {
  require_same(*comm_, is_atomic ? 1 : 0, "argument flag");
  if (is_atomic) consistency_->choose_locks();
  is_atomic_ = is_atomic;
}

void File::sync() const {
  do_together(*comm_, [&] {
    require_no_split_call();
    system_->flush();
  });
  consistency_->refresh();
}

void File::seek(std::int64_t offset, Whence whence) {
  require_random_access();
  pointer = sought(offset, whence, pointer);
}

void File::seek_shared(std::int64_t offset, Whence whence) {
  require_random_access();
  shared_pointer.settle(*comm_).wait();
  std::int64_t target = 0;
  do_together(*comm_, [&] { target = sought(offset, whence, shared_pointer.settled_value()); });
  require_same(*comm_, target, "the position sought");
  shared_pointer.move_to(target);
}

std::int64_t File::sought(std::int64_t offset, Whence whence, std::int64_t current) const {
  std::int64_t origin = whence == Whence::current ? current : 0;
  if (whence == Whence::end) origin = view_->end_of(system_->size());
  std::int64_t target = 0;
  if (__builtin_add_overflow(origin, offset, &target) || target < 0) {
    fail(ErrorClass::arg, "argument offset is {}, which from {} leads outside the file", offset, origin);
  }
  return target;
}

std::int64_t File::position_of(std::int64_t offset) const {
  std::int64_t position = 0;
  if (offset < 0) fail(ErrorClass::arg, "argument offset is {}, which is negative", offset);
  if (__builtin_mul_overflow(offset, view_->unit(), &position)) {
    fail(ErrorClass::arg, "argument offset is {}, which is beyond the largest that a file can have", offset);
  }
  return position;
}

std::int64_t File::byte_offset(std::int64_t offset) const {
  const std::int64_t position = position_of(offset);
  view_->check_reach(position, 0);
  return view_->offset_of(position);
}

void File::require_readable() const {
  if (mode_.write_only) fail(ErrorClass::access, R"("{}" was opened with MPI_MODE_WRONLY)", name);
}

void File::require_writable() const {
  if (mode_.read_only) fail(ErrorClass::read_only, R"("{}" was opened with MPI_MODE_RDONLY)", name);
}

void File::require_random_access() const {
  if (mode_.sequential) fail(ErrorClass::unsupported_operation, R"("{}" was opened with MPI_MODE_SEQUENTIAL)", name);
}

void File::require_no_split_call() const {
  if (split_call) fail(ErrorClass::io, R"(a split collective call on "{}" has begun and not ended)", name);
}

}  // namespace tessera::mpi
