# Bugs that the simulator must find: each replaces some text in one file of mpi/engine/protocol.
set(planted_bugs early-fin overtaking missed-receive forgotten-body)

# The sender hears that its data is read while the get is still under way.
set(early-fin-file receive.cpp)
set(early-fin-right "if (status == TESSERA_STARTED) return;")
set(early-fin-wrong "")

# A message passes those that wait for credit.
set(overtaking-file send.cpp)
set(overtaking-right "if (credit.is_asking()) return true;")
set(overtaking-wrong "if (credit.is_asking()) return false;")

# A receive that is posted while its message's body is arriving is not looked for again.
set(missed-receive-file dispatch.cpp)
set(missed-receive-right "body.receive : match(sender, body.head.envelope, body.head.bytes)")
set(missed-receive-wrong "body.receive : nullptr")

# A receive whose sender dies in the middle of the body never fails.
set(forgotten-body-file dispatch.cpp)
set(forgotten-body-right "receive->fail(peer.failure)")
set(forgotten-body-wrong "receive->cancel()")
