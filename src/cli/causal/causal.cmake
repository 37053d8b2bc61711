waveprof_compat_names(rocprof-sys-causal)
