# Blocks 10 and 11: the instruction mix, and the arithmetic that it does.

counts:
  instructions:
    instructions.total: [smsp__inst_executed.sum, 'All instructions, counted once for each warp']
    instructions.fma: [sm__inst_executed_pipe_fma.sum, FP32 arithmetic and integer multiplication]
    instructions.alu: [sm__inst_executed_pipe_alu.sum, 'Integer, logic and comparison instructions']
    instructions.fp64: [sm__inst_executed_pipe_fp64.sum, FP64 arithmetic]
    instructions.special: [sm__inst_executed_pipe_xu.sum, Transcendentals and conversions]
    instructions.matrix: [sm__inst_executed_pipe_tensor.sum, Tensor core instructions]
    instructions.uniform: [sm__inst_executed_pipe_uniform.sum, Instructions on uniform registers]
    instructions.load_store: [sm__inst_executed_pipe_lsu.sum, 'Loads, stores, atomics and shuffles']
    instructions.tma: [sm__inst_executed_pipe_tma.sum, Bulk copies by the tensor memory accelerator]
    instructions.branch: [smsp__inst_executed_op_branch.sum, Branches]
    instructions.global_loads: [smsp__inst_executed_op_global_ld.sum, Loads from global memory]
    instructions.global_stores: [smsp__inst_executed_op_global_st.sum, Stores to global memory]
    instructions.shared_loads: [smsp__inst_executed_op_shared_ld.sum, Loads from shared memory]
    instructions.shared_stores: [smsp__inst_executed_op_shared_st.sum, Stores to shared memory]
    instructions.local_loads: [smsp__inst_executed_op_local_ld.sum, Loads of spills and stack]
    instructions.local_stores: [smsp__inst_executed_op_local_st.sum, Stores of spills and stack]

metrics:
  operations.<type>:
    each:
      # Half-precision instructions work on pairs.
      - {type: f16, op: h, lanes: 2}
      - {type: f32, op: f, lanes: 1}
      - {type: f64, op: d, lanes: 1}
    count: >-
      <lanes> * (smsp__sass_thread_inst_executed_op_<op>add_pred_on.sum
      + smsp__sass_thread_inst_executed_op_<op>mul_pred_on.sum
      + 2 * smsp__sass_thread_inst_executed_op_<op>fma_pred_on.sum)
    unit: FLOP
    about: Additions and multiplications in <type> by active threads, outside the tensor cores
  operations.matrix_<type>:
    each:
      - {type: f8, source: fp8, in: FLOP}
      - {type: bf16, source: bf16_dst_fp32, in: FLOP}
      - {type: f16, source: fp16, in: FLOP}
      - {type: f32, source: tf32_dst_fp32, in: FLOP}
      - {type: f64, source: fp64, in: FLOP}
      - {type: i8, source: int8, in: IOP}
    count: sm__ops_path_tensor_src_<source>.sum
    unit: <in>
    about: Operations by the tensor cores on <source>
  operations.float:
    count: >-
      operations.f16 + operations.f32 + operations.f64 + operations.matrix_f8
      + operations.matrix_bf16 + operations.matrix_f16 + operations.matrix_f32
      + operations.matrix_f64
    unit: FLOP
    about: All floating-point additions and multiplications
  # `width` is the operations of one SM in a cycle; for the tensor cores, without sparsity.
  valu.<type>_rate:
    each:
      - {type: f16, width: 512, ceiling: FP16Flops}
      - {type: f32, width: 256, ceiling: FP32Flops}
      - {type: f64, width: 128, ceiling: FP64Flops}
    formula: operations.<type> / Duration
    unit: GFLOP/s
    peak: <width> * cu_gigahertz
    measured: $<ceiling>
    about: The rate of <type> arithmetic outside the tensor cores
  matrix.<type>_rate:
    each:
      - {type: f8, width: 8192, ceiling: MFMAF8Flops, in: GFLOP/s}
      - {type: bf16, width: 4096, ceiling: MFMABF16Flops, in: GFLOP/s}
      - {type: f16, width: 4096, ceiling: MFMAF16Flops, in: GFLOP/s}
      - {type: f32, width: 2048, ceiling: MFMAF32Flops, in: GFLOP/s}
      - {type: f64, width: 256, ceiling: MFMAF64Flops, in: GFLOP/s}
      - {type: i8, width: 8192, ceiling: MFMAI8Ops, in: GIOP/s}
    formula: operations.matrix_<type> / Duration
    unit: <in>
    peak: <width> * cu_gigahertz
    measured: $<ceiling>
    about: The tensor cores' rate on <type>
  <name>.utilization:
    each:
      - {name: valu, counter: sm__pipe_fma_cycles_active, what: FP32 pipelines}
      - {name: alu, counter: sm__pipe_alu_cycles_active, what: integer and logic pipelines}
      - {name: fp64, counter: sm__pipe_fp64_cycles_active, what: FP64 pipelines}
      - {name: special, counter: sm__inst_executed_pipe_xu, what: special function units}
      - {name: matrix, counter: sm__pipe_tensor_cycles_active, what: tensor cores}
      - {name: cu, counter: sm__cycles_active, what: SMs}
    formula: <counter>.avg.pct_of_peak_sustained_elapsed
    unit: '%'
    about: The share of the kernel's time for which the <what> were busy
  cu.ipc:
    formula: instructions.total / cu_cycles
    unit: instructions/cycle
    peak: schedulers
    about: Instructions that one SM runs in a cycle
  cu.issue_utilization:
    formula: 100 * cu.ipc / schedulers
    unit: '%'
    about: The share of cycles in which a scheduler issued an instruction
  valu.active_lanes:
    formula: smsp__thread_inst_executed_pred_on.sum / instructions.total
    unit: threads
    peak: $wave_size
    about: Threads that take part in an instruction; divergence and predicates lower it

blocks:
  - id: 10
    alias: cu_ins
    title: Instruction Mix
    tables:
      - id: 1
        title: Instructions by Pipeline
        rows:
          Total: instructions.total
          FMA: instructions.fma
          ALU: instructions.alu
          FP64: instructions.fp64
          Special Function: instructions.special
          Tensor: instructions.matrix
          Uniform: instructions.uniform
          Load/Store: instructions.load_store
          TMA: instructions.tma
          Branch: instructions.branch
      - id: 3
        title: Memory Instructions
        rows:
          Global Load: instructions.global_loads
          Global Store: instructions.global_stores
          Shared Load: instructions.shared_loads
          Shared Store: instructions.shared_stores
          Local Load: instructions.local_loads
          Local Store: instructions.local_stores
  - id: 11
    alias: cu_pipe
    title: Compute Pipelines
    tables:
      - id: 2
        title: Pipeline Statistics
        rows:
          IPC: cu.ipc
          Issue Utilization: cu.issue_utilization
          FP32 Utilization: valu.utilization
          ALU Utilization: alu.utilization
          FP64 Utilization: fp64.utilization
          Special Function Utilization: special.utilization
          Tensor Utilization: matrix.utilization
          Active Threads: valu.active_lanes
      - id: 3
        title: Arithmetic Operations
        rows:
          FLOPs (Total): operations.float
          F16: operations.f16
          F32: operations.f32
          F64: operations.f64
          Tensor F8: operations.matrix_f8
          Tensor BF16: operations.matrix_bf16
          Tensor F16: operations.matrix_f16
          Tensor TF32: operations.matrix_f32
          Tensor F64: operations.matrix_f64
          Tensor Int8: operations.matrix_i8
