waveprof_compat_names(rocprof-sys-run rocprof-sys-sample)
