mode: profile
format_rocprof_output: rocpd
name: "python3"
output_directory: "/tmp/recordings/operators"
remaining: ["python3", "/tmp/waveprof/tests/cuda/programs/train.py"]
filter_blocks: ["17.2"]
set_selected: ~
kernel: ~
kernel_iteration_range: "1-2"
iteration_multiplexing: ~
replay_mode: ~
roof_only: false
no_roof: true
no_native_tool: false
torch_trace: true
pc_sampling: false
