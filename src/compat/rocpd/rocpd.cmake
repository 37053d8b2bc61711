waveprof_compat_names(rocpd rocpd2csv rocpd2otf2 rocpd2pftrace rocpd2summary)

# A script, not a link, because people run it through python3.
set(pivot_script convert-counters-collection-format.py)
configure_file(${CMAKE_CURRENT_LIST_DIR}/pivot_script.py
               ${PROJECT_BINARY_DIR}/${WAVEPROF_COMPAT}/bin/${pivot_script} COPYONLY)
install(PROGRAMS ${CMAKE_CURRENT_LIST_DIR}/pivot_script.py
        DESTINATION ${WAVEPROF_COMPAT}/bin RENAME ${pivot_script})
