jobs:
  - pmc:
      - dram__bytes_read.sum
      - dram__bytes_write.sum
      - sm__cycles_elapsed.avg
      - sm__warps_launched.sum
