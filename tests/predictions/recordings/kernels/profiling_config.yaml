mode: profile
format_rocprof_output: rocpd
name: "kernels.bin"
output_directory: "kernels"
remaining: ["kernels.bin", "once", "transpose", "row_norms", "damped_waves", "sines", "to_kelvin"]
filter_blocks: []
set_selected: ~
kernel: ~
kernel_iteration_range: ~
iteration_multiplexing: ~
replay_mode: ~
roof_only: false
no_roof: true
no_native_tool: false
torch_trace: false
pc_sampling: false
