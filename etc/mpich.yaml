# Tessera's settings for this machine. "mpictl info" shows every setting, its value and where that came from, and
# "mpictl check" finds mistakes.
#
# A line such as "#smpd.port: 8676" shows a default. To change it, remove the # and leave no space before the name.
#
# A setting has one name everywhere. A flag (mpiexec --mca tcp.ports 50000-50100) wins over a variable
# (TESSERA_TCP_PORTS), that over ~/.config/tessera/mpich.yaml, and that over this file. TESSERA_CONFIG=FILE replaces
# both files.

# For each peer, the first transport that reaches it carries the messages.
# With RDMA cards, whose traffic is not encrypted, make it [shm, ofi, tcp].
transport: [shm, tcp]

# The plugin with which managers prove themselves to each other. This is its name: your own password never goes into
# this file, which every user can read. "smpd -setphrase" stores it.
auth: password

# How processes are started: posix, winsvc, or auto for this system's.
launcher: auto

# How a rank speaks to another launcher than mpiexec: pmi1, pmix, or auto to go by the launcher's variables.
bootstrap: auto

# Folders to search for plugins, before lib/tessera.
plugin_path: []

# Where jobs run when they name no host. Let "smpd -sethosts" edit this list, or fill in the brackets, as in
# [alpha, beta:4, pc[01-20]]. That gives beta four slots, and each of the others one for each core.
nodes: []

# The service.
#smpd.port: 8676
#smpd.allow_root: false         # whether root or SYSTEM may run a job for the network
#smpd.min_uid: 1000             # accounts with a lower number may not
#smpd.allow_users: []           # the only accounts that may, such as [ada, @students]; empty for all
#smpd.accounts: []              # accounts that have another name here, such as [Ada.Smith=ada]
#smpd.when_full: share          # a job that finds too few free slots shares the least loaded nodes; or wait
#smpd.max_ranks: 0              # the most ranks that one user has running; 0 for no limit
#smpd.max_time: 0               # seconds that a job may run; 0 for no limit
#smpd.connect_timeout: 10       # seconds for each step of reaching a node's manager
#smpd.skip_timeout: 2           # seconds for a listed node to show that it is switched on
#smpd.link_timeout: 20          # seconds for which a node may be unreachable before its jobs are ended

# Between ranks.
#tcp.interfaces: []             # names or subnets, such as [eth1, 10.0.0.0/8]; ^docker0 means all but that
#tcp.ports: any                 # or a range to open in the firewall, such as 50000-50100
#tcp.rails: []                  # networks to use at once, such as [eth1, eth2]
#tcp.encryption: auto           # between nodes; or on, or off
#tcp.require_encryption: false  # true refuses jobs that switch it off
#tcp.connect_timeout: 25        # seconds for a first connection
#tcp.link_timeout: 25           # seconds for which a node may be out of reach

# Within a rank.
#wait.spin: 30                  # microseconds of polling before a waiting rank yields its core
#wait.yield: 2000               # microseconds of yielding before it sleeps
#eager.budget: 48MiB            # the most payload that a rank holds for receives not yet posted
#communicators.limit: 32768     # the most that a rank holds at once
#connect.timeout: 300           # seconds that MPI_Comm_connect waits to be accepted; 0 is for ever
#names.folder: ""               # where jobs leave published names for each other; empty for ~/.cache/tessera/names

# What mpiexec does and says.
#deadlock: abort                # or warn, or off
#log.level: warning             # error, warning, info or debug
