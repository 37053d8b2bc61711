mode: profile
format_rocprof_output: rocpd
name: "textbook"
output_directory: "/tmp/recordings/multiplexed"
remaining: ["./textbook", "8"]
filter_blocks: ["17", "10.1"]
set_selected: ~
kernel: "triad"
kernel_iteration_range: ~
iteration_multiplexing: "kernel_launch_params"
replay_mode: ~
roof_only: false
no_roof: true
no_native_tool: false
torch_trace: false
pc_sampling: false
