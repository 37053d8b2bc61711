jobs:
  - pmc:
      - l1tex__m_xbar2l1tex_read_bytes.sum
      - lts__t_sectors_lookup_miss.sum
      - sm__inst_executed_pipe_xu.sum
      - sm__inst_executed_pipe_tensor.sum
