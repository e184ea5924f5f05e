# Tessera's settings for this machine. "mpictl info" shows every setting, its value and where that came from.
#
# A setting has one name everywhere. Highest first:
#   mpiexec --mca tcp.ports 50000-50100
#   the variable TESSERA_TCP_PORTS
#   ~/.config/tessera/mpich.yaml
#   this file
# TESSERA_CONFIG=FILE replaces both files. What is commented out below shows the default.

# For each peer, the first transport that reaches it carries the messages.
# With RDMA cards, whose traffic is not encrypted, make it [shm, ofi, tcp].
transport: [shm, tcp]

# How managers prove themselves to each other.
auth: password

# How processes are started: posix, winsvc, or auto for this system's.
launcher: auto

# How a rank speaks to another launcher than mpiexec: pmi1, pmix, or auto to go by the launcher's variables.
bootstrap: auto

# Folders to search for plugins, before lib/tessera.
plugin_path: []

# Where jobs run when they name no host. "smpd -sethosts" edits this list. For example:
#   nodes:
#     - alpha                   # as many slots as it has cores
#     - {host: beta, slots: 4}
nodes: []

# smpd:
#   port: 8676
#   allow_root: false           # whether root or SYSTEM may run a job for the network
#   min_uid: 1000               # accounts with a lower number may not
#   allow_users: []             # the only accounts that may; empty for all
#   accounts: []                # accounts that have another name here, such as [Ada.Smith=ada]
#   connect_timeout: 10         # seconds for each step of reaching a node's manager
#   skip_timeout: 2             # seconds for a listed node to show that it is switched on
#   link_timeout: 20            # seconds for which a node may be unreachable before its jobs are ended

# password:
#   file: /etc/tessera/password # "smpd -setphrase" writes it

# tcp:
#   interfaces: []              # names or subnets, such as [eth1, 10.0.0.0/8]; ^docker0 means all but that
#   ports: any                  # or a range to open in the firewall, such as 50000-50100
#   rails: []                   # networks to use at once, such as [eth1, eth2]
#   encryption: auto            # between nodes; or on, or off
#   require_encryption: false   # true refuses jobs that switch it off
#   connect_timeout: 25         # seconds for a first connection
#   link_timeout: 25            # seconds for which a node may be out of reach

# wait:
#   spin: 30                    # microseconds of polling before a waiting rank yields its core
#   yield: 2000                 # microseconds of yielding before it sleeps

# eager:
#   budget: 48MiB               # the most payload that a rank holds for receives not yet posted

# deadlock: abort               # or warn, or off

# communicators:
#   limit: 32768                # the most that a rank holds at once

# connect:
#   timeout: 300                # seconds that MPI_Comm_connect waits to be accepted; 0 is for ever

# names:
#   folder: /shared/names       # where jobs leave published names for each other; by default ~/.cache/tessera/names

# log:
#   level: warning              # error, warning, info or debug
