# Block 11: the arithmetic that was done, and how busy it kept each pipeline.

terms:
  # Every lane is taken as active, and a multiply-add as two operations.
  vector_<type>:
    each: [{type: F16}, {type: F32}, {type: F64}]
    formula: >-
      $wave_size * (instructions.<type>_add + instructions.<type>_multiply
      + instructions.<type>_special + 2 * instructions.<type>_fma)
  vector_float: vector_f16 + vector_f32 + vector_f64
  vector_integer: $wave_size * (instructions.int32 + instructions.int64)
  # The matrix cores count in units of 512 operations.
  matrix_<type>:
    each: [{type: I8}, {type: F8}, {type: F16}, {type: BF16}, {type: F32}, {type: F64},
           {type: F6F4}]
    formula: 512 * SQ_INSTS_VALU_MFMA_MOPS_<type>
  matrix_narrow: {cdna4: matrix_f8 + matrix_f6f4, cdna3: matrix_f8, default: 0}
  matrix_wide: matrix_f16 + matrix_bf16 + matrix_f32 + matrix_f64

  # Operations that one compute unit can do in a cycle.
  vector_width: 128
  f16_vector_width: 256
  f32_vector_width: {cdna1: 128, default: 256}
  f64_vector_width: {cdna1: 64, default: 128}
  f6f4_width: 16384
  f8_width: {cdna4: 8192, default: 4096}
  i8_width: {cdna4: 8192, cdna3: 4096, default: 1024}
  f16_width: {cdna4: 4096, cdna3: 2048, default: 1024}
  bf16_width: {cdna1: 512, default: f16_width}
  f32_width: 256
  f64_width: {cdna4: 128, default: 256}

  # Some versions of AMD's benchmark got ceilings wrong; docs/analyze.md lists these repairs.
  measured_f16_vector: max($FP16Flops, $FP32Flops)
  measured_f32_vector: $FP32Flops
  measured_f64_vector: $FP64Flops
  measured_bf16:
    cdna2: if($MFMABF16Flops < 0.6 * $MFMAF16Flops, 2 * $MFMABF16Flops, $MFMABF16Flops)
    default: $MFMABF16Flops
  measured_<type>:
    each: [{type: F8}, {type: F16}, {type: F32}, {type: F64}, {type: F6F4}]
    formula: $MFMA<type>Flops
  measured_i8: $MFMAI8Ops

  issued_instructions: >-
    instructions.vector + instructions.vector_memory + instructions.lds + instructions.salu
    + instructions.smem + instructions.branch + SQ_INSTS_SENDMSG + SQ_INSTS_VSKIPPED
  busy_simds: round(avg(4 * SQ_BUSY_CU_CYCLES / cycles))

counts:
  operations:
    operations.float:
      [vector_float + matrix_wide + matrix_narrow, Floating-point operations of every width]
    operations.integer: [vector_integer + matrix_i8, "Integer operations, vector and matrix"]
    operations.f8: [matrix_f8, Matrix operations on 8-bit floats]
    operations.f6f4: [matrix_f6f4, Matrix operations on 6-bit and 4-bit floats]
    operations.f16: [vector_f16 + matrix_f16, "Half-precision operations, vector and matrix"]
    operations.bf16: [matrix_bf16, Matrix operations on bfloat16]
    operations.f32: [vector_f32 + matrix_f32, "Single-precision operations, vector and matrix"]
    operations.f64: [vector_f64 + matrix_f64, "Double-precision operations, vector and matrix"]
    operations.i8: [matrix_i8, Matrix operations on 8-bit integers]

metrics:
  valu.flop_rate:
    formula: vector_float / Duration
    unit: GFLOP/s
    peak: vector_width * cu_gigahertz
    about: Floating-point rate of the vector ALUs; a packed instruction counts as a plain one
  valu.integer_rate:
    formula: vector_integer / Duration
    unit: GIOP/s
    peak: vector_width * cu_gigahertz
    about: Integer rate of the vector ALUs, address arithmetic included
  valu.<type>_rate:
    each: [{type: F16}, {type: F32}, {type: F64}]
    formula: vector_<type> / Duration
    unit: GFLOP/s
    peak: <type>_vector_width * cu_gigahertz
    measured: measured_<type>_vector
    about: Rate of the vector ALUs in <type>
  matrix.<type>_rate:
    each:
      - {type: F6F4, unit: GFLOP/s}
      - {type: F8, unit: GFLOP/s}
      - {type: F16, unit: GFLOP/s}
      - {type: BF16, unit: GFLOP/s}
      - {type: F32, unit: GFLOP/s}
      - {type: F64, unit: GFLOP/s}
      - {type: I8, unit: GIOP/s}
    formula: matrix_<type> / Duration
    unit: <unit>
    peak: <type>_width * cu_gigahertz
    measured:
      cdna4: >-
        if(measured_<type> > 0.55 * peak(matrix.<type>_rate),
        min(measured_<type>, peak(matrix.<type>_rate)), peak(matrix.<type>_rate))
      default: measured_<type>
    about: Rate of the matrix cores on <type> inputs

  cu.count:
    formula: $cu_per_gpu
    unit: CUs
    about: Compute units on the GPU
  cu.active:
    formula: >-
      floor(min(8 * busy_simds / $max_waves_per_cu + min(mod(busy_simds, $max_waves_per_cu), 8),
      $cu_per_gpu))
    unit: CUs
    peak: $cu_per_gpu
    about: A rough count of the compute units in use; cu.utilization is the exact figure
  cu.utilization:
    formula: 100 * SQ_BUSY_CU_CYCLES / cu_cycles
    unit: "%"
    about: Share of the kernel's cycles in which a compute unit held a wave, over all units
  cu.ipc:
    formula: SQ_INSTS / SQ_BUSY_CU_CYCLES
    unit: instructions/cycle
    peak: 5
    about: Instructions that a compute unit executed in each of its busy cycles
  cu.issued_ipc:
    formula: issued_instructions / SQ_ACTIVE_INST_ANY
    unit: instructions/cycle
    about: Instructions sent to a pipeline, for each cycle in which one was being issued
  <pipeline>.utilization:
    each:
      - {pipeline: salu, busy: SQ_ACTIVE_INST_SCA, what: scalar}
      - {pipeline: valu, busy: SQ_ACTIVE_INST_VALU, what: vector ALU}
      - {pipeline: vmem, busy: SQ_ACTIVE_INST_FLAT + SQ_ACTIVE_INST_VMEM, what: vector memory}
      - {pipeline: branch, busy: SQ_ACTIVE_INST_MISC, what: branch and message}
    formula: 100 * (<busy>) / cu_cycles
    unit: "%"
    about: Share of compute unit cycles spent on <what> instructions
  matrix.utilization:
    formula: 100 * SQ_VALU_MFMA_BUSY_CYCLES / ($simd_per_cu * cu_cycles)
    unit: "%"
    about: Share of the kernel's cycles in which a matrix core was working, over all cores
  matrix.instruction_cycles:
    formula: SQ_VALU_MFMA_BUSY_CYCLES / instructions.matrix
    unit: cycles/instruction
    about: How long one matrix instruction kept its core busy
  valu.active_lanes:
    formula: SQ_THREAD_CYCLES_VALU / SQ_ACTIVE_INST_VALU
    unit: threads
    peak: $wave_size
    about: Lanes switched on in a vector instruction; divergence lowers it
  valu.dual_issue:
    formula: 100 * SQ_ACTIVE_INST_VALU2 / (SQ_ACTIVE_INST_VALU - SQ_ACTIVE_INST_VALU2)
    unit: "%"
    about: Share of the vector ALU's issue cycles that carried two instructions
  <pipeline>.latency:
    each: [{pipeline: VMEM, what: vector}, {pipeline: SMEM, what: scalar}]
    formula: SQ_INST_LEVEL_<pipeline>_ACCUM / SQ_INSTS_<pipeline>@SQ_INST_LEVEL_<pipeline>
    unit: cycles
    about: Time from the issue of a <what> memory instruction to its completion

blocks:
  - id: 11
    alias: cu_pipe
    title: Compute Units - Compute Pipeline
    tables:
      - id: 1
        title: Compute Speed-of-Light
        only: cdna2+
        style: peak
        rows:
          VALU FLOPs: valu.flop_rate
          VALU IOPs: valu.integer_rate
          MFMA FLOPs (F8): {cdna3+: matrix.f8_rate}
          MFMA FLOPs (BF16): matrix.bf16_rate
          MFMA FLOPs (F16): matrix.f16_rate
          MFMA FLOPs (F32): matrix.f32_rate
          MFMA FLOPs (F64): matrix.f64_rate
          MFMA FLOPs (F6F4): {cdna4: matrix.f6f4_rate}
          MFMA IOPs (INT8): matrix.i8_rate
      - id: 2
        title: Pipeline Statistics
        rows:
          IPC: cu.ipc
          IPC (Issued): cu.issued_ipc
          SALU Utilization: salu.utilization
          VALU Utilization: valu.utilization
          VALU Co-Issue Efficiency: {cdna4: valu.dual_issue}
          VMEM Utilization: {cdna2+: vmem.utilization}
          Branch Utilization: {cdna2+: branch.utilization}
          VALU Active Threads: valu.active_lanes
          MFMA Utilization: {cdna2+: matrix.utilization}
          MFMA Instruction Cycles: {cdna2+: matrix.instruction_cycles}
          VMEM Latency: {cdna2+: vmem.latency}
          SMEM Latency: {cdna2+: smem.latency}
      - id: 3
        title: Arithmetic Operations
        only: cdna2+
        rows:
          FLOPs (Total): operations.float
          IOPs (Total): operations.integer
          F8 OPs: {cdna3+: operations.f8}
          F16 OPs: operations.f16
          BF16 OPs: operations.bf16
          F32 OPs: operations.f32
          F64 OPs: operations.f64
          F6F4 OPs: {cdna4: operations.f6f4}
          INT8 OPs: operations.i8
