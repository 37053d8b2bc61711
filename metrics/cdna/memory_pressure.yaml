# Block 30: the path to memory in order, to find the level at which requests back up.

blocks:
  - id: 30
    alias: membw_analysis
    title: Memory Bandwidth Analysis
    tables:
      - id: 1
        title: Bandwidth at each level
        style: peak
        rows:
          Vector L1: l1.bandwidth
          Vector L1 to L2: roofline.l2_bandwidth
          L2 to Fabric: dram.bandwidth
      - id: 2
        title: Where requests wait
        rows:
          Address unit, for the L1: address.address_stall
          L1, for the L2 to take a request: l1.stall_l2_request
          L1, for data from the L2: l1.stall_l2_data
          L2, for the fabric to take a read: {cdna4: fabric.read_stall}
          L2, for the fabric to take a write: {cdna4: fabric.write_stall}
          L2, for its open writes to finish: fabric.write_limit
