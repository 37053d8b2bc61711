waveprof_compat_names(rocprof-sys-python rocprof-sys-run rocprof-sys-sample)
