# Block 4. A `measured` ceiling comes from roofline.csv; without one, the roofline uses `peak`.

terms:
  # Older profiles did not count the narrow types.
  roofline_flops: vector_float + matrix_wide + first(matrix_narrow, 0)
  roofline_l2_bytes: l1_line_bytes * l1_requests_to_l2
  dram_bytes: fabric.read_bytes + fabric.write_bytes

cautions:
  - when: first(0 * matrix_narrow, instructions.matrix * (matrix_wide + matrix_i8 < 1))
    say: ran matrix instructions of a type that was not counted, which the roofline leaves out

metrics:
  roofline.flop_rate:
    formula: roofline_flops / Duration
    unit: GFLOP/s
    about: Floating-point operations a second, vector and matrix together
  roofline.l2_bandwidth:
    formula: roofline_l2_bytes / Duration
    unit: GB/s
    peak: l2_peak_bandwidth
    measured: $L2Bw
    about: Traffic from the vector L1 caches to the L2, taking each request as a whole line
  dram.bandwidth:
    formula: dram_bytes / Duration
    unit: GB/s
    peak: dram.peak_bandwidth
    measured: $HBMBw
    about: Reads and writes that leave the L2 for memory
  roofline.intensity_<level>:
    each:
      - {level: dram, bytes: dram_bytes, what: to or from memory}
      - {level: l2, bytes: roofline_l2_bytes, what: between the vector L1 caches and the L2}
      - {level: l1, bytes: l1_bytes, what: by the vector L1 caches}
      - {level: lds, bytes: lds_bytes, what: by the LDS}
    formula: roofline_flops / <bytes>
    unit: FLOP/byte
    about: Floating-point operations for each byte moved <what>

roofline:
  rate: roofline.flop_rate
  memory:  # slowest first
    HBM: dram.bandwidth
    L2: roofline.l2_bandwidth
    L1: l1.bandwidth
    LDS: lds.bandwidth
  compute:
    FP32 vector: valu.f32_rate
    FP64 vector: valu.f64_rate
    FP16 vector: valu.f16_rate
    FP64 matrix: matrix.f64_rate
    FP32 matrix: matrix.f32_rate
    FP16 matrix: matrix.f16_rate
    BF16 matrix: matrix.bf16_rate
    FP8 matrix: {cdna3+: matrix.f8_rate}
    FP6/FP4 matrix: {cdna4: matrix.f6f4_rate}

blocks:
  - id: 4
    alias: roof
    title: Roofline
    tables:
      - id: 1
        title: Roofline Performance Rates
        only: cdna2+
        style: measured
        rows:
          VALU FLOPs (F16): valu.f16_rate
          VALU FLOPs (F32): valu.f32_rate
          VALU FLOPs (F64): valu.f64_rate
          MFMA FLOPs (F64): matrix.f64_rate
          MFMA FLOPs (F32): matrix.f32_rate
          MFMA FLOPs (F16): matrix.f16_rate
          MFMA FLOPs (BF16): matrix.bf16_rate
          MFMA FLOPs (F8): {cdna3+: matrix.f8_rate}
          MFMA FLOPs (F6F4): {cdna4: matrix.f6f4_rate}
          MFMA IOPs (Int8): matrix.i8_rate
          HBM Bandwidth: dram.bandwidth
          L2 Cache Bandwidth: roofline.l2_bandwidth
          L1 Cache Bandwidth: l1.bandwidth
          LDS Bandwidth: lds.bandwidth
      - id: 2
        title: Roofline Plot Points
        only: cdna2+
        style: average
        rows:
          AI HBM: roofline.intensity_dram
          AI L2: roofline.intensity_l2
          AI L1: roofline.intensity_l1
          Performance (GFLOPs): roofline.flop_rate
          AI LDS: roofline.intensity_lds
