// MPICH's streams, and its questions about GPUs, of which there are none here.
#include <memory>
#include <vector>

#include "mpi/bindings/areas/collectives.hpp"
#include "mpi/bindings/areas/extensions.hpp"
#include "mpi/services/collectives/blocking.hpp"
#include "mpi/services/communicators/construction.hpp"
#include "mpi/services/communicators/properties.hpp"

namespace tessera::mpi::bindings {
namespace {

// An attribute of a stream communicator.
struct CommStreams {
  std::vector<MPIX_Stream> local;
  std::vector<Ref<Communicator>> channels;  // for the indices from 1 on; index 0 has the communicator itself
};

const Keyval& streams_key() {
  const auto erase = [](Object&, const Keyval&, const AttributeValue& value) {
    delete static_cast<CommStreams*>(value.for_c());
  };
  static const Keyval* const key = make_ref<Keyval>(ObjectKind::communicator, nullptr, erase).leak();
  return *key;
}

const CommStreams* streams_of(const Communicator& comm) {
  const AttributeValue* const value = comm.attributes.find(streams_key());
  return value != nullptr ? static_cast<const CommStreams*>(value->for_c()) : nullptr;
}

}  // namespace

void check_gpu_type(int type) {
  if (type != MPIX_GPU_SUPPORT_CUDA && type != MPIX_GPU_SUPPORT_ZE && type != MPIX_GPU_SUPPORT_HIP) {
    reject(ErrorClass::arg, "gpu_type", type, "is not one of the MPIX_GPU_SUPPORT_ constants");
  }
}

std::string hexadecimal(const void* value, int bytes) {
  std::string digits;
  for (const unsigned char byte : to_span(static_cast<const unsigned char*>(value), bytes, "value")) {
    digits += fmt::format("{:02X}", byte);
  }
  return digits;
}

Ref<Stream> make_stream(const Info* hints) {
  if (const auto type = text_hint(hints, "type")) {
    fail(ErrorClass::other, "the stream is to be a {}, but Tessera has no support for GPUs", *type);
  }
  return make_ref<Stream>();
}

Ref<Communicator> make_stream_comm(Communicator& comm, std::span<const MPIX_Stream> streams) {
  require_intra(comm);
  for (const MPIX_Stream stream : streams) stream_handles.object_or_null<Stream>(stream, "stream");
  const int own = static_cast<int>(streams.size());
  int most = 0;
  blocking::allreduce(comm, to_reduction(&own, &most, 1, 1, Datatype::predefined(PredefinedType::int_),
                                         Operation::predefined(PredefinedOperation::max), comm));
  auto made = std::make_unique<CommStreams>();
  made->local.assign(streams.begin(), streams.end());
  for (int index = 1; index < most; ++index) made->channels.push_back(private_duplicate(comm));
  Ref<Communicator> newcomm = duplicate(comm, nullptr);
  newcomm->attributes.set(streams_key(), AttributeValue::pointer(made.release()));
  return newcomm;
}

MPIX_Stream stream_of(const Communicator& comm, int index) {
  const CommStreams* const streams = streams_of(comm);
  const bool exists = streams != nullptr && index >= 0 && index < std::ssize(streams->local);
  return exists ? streams->local[static_cast<std::size_t>(index)] : MPIX_STREAM_NULL;
}

Communicator& channel_of(Communicator& comm, int index) {
  if (index == 0) return comm;
  const CommStreams* const streams = streams_of(comm);
  if (streams == nullptr || index < 0 || index > std::ssize(streams->channels)) {
    reject(ErrorClass::arg, "dest_stream_index", index, "is not the index of a stream of this communicator");
  }
  Communicator& channel = *streams->channels[static_cast<std::size_t>(index - 1)];
  channel.set_error_handler(comm.error_handler());
  return channel;
}

}  // namespace tessera::mpi::bindings
