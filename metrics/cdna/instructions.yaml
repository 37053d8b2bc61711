# Block 10: instructions by kind. Each counts once for a wave, however many lanes are active.

counts:
  instructions:
    instructions.vector: [SQ_INSTS_VALU, "Vector instructions, matrix ones included"]
    instructions.matrix: [SQ_INSTS_MFMA, Instructions for the matrix cores]
    instructions.valu: [instructions.vector - instructions.matrix, Instructions for the vector ALU]
    instructions.vector_memory: [SQ_INSTS_VMEM, "Global, flat and buffer memory instructions"]
    instructions.lds: [SQ_INSTS_LDS, Instructions that read or write the LDS or shuffle lanes]
    instructions.salu: [SQ_INSTS_SALU, Instructions for the scalar ALU]
    instructions.smem: [SQ_INSTS_SMEM, "Scalar loads, such as those of kernel arguments"]
    instructions.branch: [SQ_INSTS_BRANCH, "Jumps and branches, taken or not"]
    instructions.gds: [SQ_INSTS_GDS, Instructions for the global data share and wave sync]
    instructions.int32: [SQ_INSTS_VALU_INT32, Vector instructions on 32-bit integers]
    instructions.int64: [SQ_INSTS_VALU_INT64, Vector instructions on 64-bit integers]
    instructions.convert: [SQ_INSTS_VALU_CVT, Vector instructions that change a value's type]

metrics:
  instructions.vmem:
    count:
      cdna2: instructions.vector_memory - SQ_INSTS_FLAT_LDS_ONLY
      default: instructions.vector_memory
    unit: instructions
    about: Vector memory instructions that went to the L1 cache
  instructions.<type>_add:
    each: &floats [{type: F16}, {type: F32}, {type: F64}]
    count: SQ_INSTS_VALU_ADD_<type>
    unit: instructions
    about: Vector additions and subtractions in <type>
  instructions.<type>_multiply:
    each: *floats
    count: SQ_INSTS_VALU_MUL_<type>
    unit: instructions
    about: Vector multiplications in <type>
  instructions.<type>_fma:
    each: *floats
    count: SQ_INSTS_VALU_FMA_<type>
    unit: instructions
    about: Vector multiply-adds in <type>
  instructions.<type>_special:
    each: *floats
    count: SQ_INSTS_VALU_TRANS_<type>
    unit: instructions
    about: Roots, reciprocals, exponentials and their like in <type>
  instructions.matrix_<type>:
    each: [{type: I8}, {type: F8}, {type: F16}, {type: BF16}, {type: F32}, {type: F64},
           {type: F6F4}]
    count: SQ_INSTS_VALU_MFMA_<type>
    unit: instructions
    about: Matrix multiply-adds whose inputs are <type>

blocks:
  - id: 10
    alias: cu_ins
    title: Compute Units - Instruction Mix
    tables:
      - id: 1
        title: Overall Instruction Mix
        rows:
          VALU: {cdna2+: instructions.valu}
          VMEM: {cdna2+: instructions.vmem}
          LDS: instructions.lds
          MFMA: {cdna2+: instructions.matrix}
          SALU: instructions.salu
          SMEM: instructions.smem
          Branch: instructions.branch
      - id: 2
        title: VALU Arithmetic Instruction Mix
        only: cdna2+
        rows:
          INT32: instructions.int32
          INT64: instructions.int64
          F16-ADD: instructions.f16_add
          F16-MUL: instructions.f16_multiply
          F16-FMA: instructions.f16_fma
          F16-Trans: instructions.f16_special
          F32-ADD: instructions.f32_add
          F32-MUL: instructions.f32_multiply
          F32-FMA: instructions.f32_fma
          F32-Trans: instructions.f32_special
          F64-ADD: instructions.f64_add
          F64-MUL: instructions.f64_multiply
          F64-FMA: instructions.f64_fma
          F64-Trans: instructions.f64_special
          Conversion: instructions.convert
      - id: 3
        title: VMEM Instruction Mix
        rows:
          Global/Generic Instr: address.global
          Global/Generic Read: address.global_reads
          Global/Generic Write: address.global_writes
          Global/Generic Atomic: address.global_atomics
          Spill/Stack Instr: address.buffer
          Spill/Stack Coalesceable Instr: {cdna4: address.buffer_coalescable}
          Spill/Stack Read: address.buffer_reads
          Spill/Stack Write: address.buffer_writes
          Spill/Stack Atomic: address.buffer_atomics
      - id: 4
        title: MFMA Arithmetic Instruction Mix
        only: cdna2+
        rows:
          MFMA-I8: instructions.matrix_i8
          MFMA-F8: {cdna3+: instructions.matrix_f8}
          MFMA-F16: instructions.matrix_f16
          MFMA-BF16: instructions.matrix_bf16
          MFMA-F32: instructions.matrix_f32
          MFMA-F64: instructions.matrix_f64
          MFMA-F6F4: {cdna4: instructions.matrix_f6f4}
