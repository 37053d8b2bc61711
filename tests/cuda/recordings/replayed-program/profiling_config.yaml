mode: profile
format_rocprof_output: rocpd
name: "textbook"
output_directory: "/tmp/recordings/replayed-program"
remaining: ["./textbook"]
filter_blocks: ["17", "10.1"]
set_selected: ~
kernel: ~
kernel_iteration_range: ~
iteration_multiplexing: ~
replay_mode: "application"
roof_only: false
no_roof: true
no_native_tool: false
torch_trace: false
pc_sampling: false
