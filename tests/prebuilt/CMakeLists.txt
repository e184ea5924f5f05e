tessera_pytest(prebuilt.loading ${CMAKE_CURRENT_SOURCE_DIR}/test_loading.py)
tessera_pytest(prebuilt.wrappers ${CMAKE_CURRENT_SOURCE_DIR}/test_wrappers.py)
