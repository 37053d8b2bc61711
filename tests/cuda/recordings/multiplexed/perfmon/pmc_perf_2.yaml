jobs:
  - pmc:
      - sm__inst_executed_pipe_uniform.sum
      - sm__inst_executed_pipe_lsu.sum
      - sm__inst_executed_pipe_tma.sum
      - smsp__inst_executed_op_branch.sum
