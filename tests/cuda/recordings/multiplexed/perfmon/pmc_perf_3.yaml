jobs:
  - pmc:
      - sm__warps_launched.sum
