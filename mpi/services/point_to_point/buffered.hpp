// Buffered sends. The attached buffer sets how much may wait, but the copies lie on the heap, which cannot become
// too fragmented for a message that the standard says must fit.
#pragma once

#include <cstdint>

#include "mpi/services/point_to_point/transfers.hpp"

namespace tessera::mpi::p2p {

// Where a buffer is attached: the `send_buffer` of a communicator or a session, or this.
Ref<SendBuffer>& process_send_buffer();

using Attachment = SendBuffer::Attachment;

// An automatic one has no limit.
void attach_buffer(Ref<SendBuffer>& slot, Attachment attachment, bool is_automatic);
// Waits for its messages to leave.
Attachment detach_buffer(Ref<SendBuffer>& slot);
Ref<Request> start_flush(const Ref<SendBuffer>& slot);

// The result is complete.
Ref<Request> start_buffered_send(const Buffer& data, int dest, int tag, Communicator& comm);

}  // namespace tessera::mpi::p2p
