tessera_pytest(bootstrap.launchers ${CMAKE_CURRENT_SOURCE_DIR}/test_launchers.py)
tessera_pytest(bootstrap.slurm ${CMAKE_CURRENT_SOURCE_DIR}/test_under_slurm.py)
