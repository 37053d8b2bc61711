// Two OpenMP threads, with the same work in all but divided in different ways.
#include "scenario.h"

SEPARATE void solve_row(double milliseconds) {
  SPIN(milliseconds);
}

SEPARATE void run_rounds(double first_ms, double second_ms, int take_turns) {
  for (int round = 0; round < 10; ++round) {
#pragma omp parallel for num_threads(2) schedule(static)
    for (int row = 0; row < 2; ++row)
      solve_row((row + round * take_turns) % 2 ? second_ms : first_ms);
  }
}

SEPARATE void balanced(void) {
  run_rounds(20, 20, 0);
}

SEPARATE void worker_is_slow(void) {
  run_rounds(4, 36, 0);
}

SEPARATE void leader_is_slow(void) {
  run_rounds(36, 4, 0);
}

SEPARATE void take_turns(void) {
  run_rounds(4, 36, 1);
}

SEPARATE void serial_part(void) {
  SPIN(40);
}

SEPARATE void mostly_serial(void) {
  for (int round = 0; round < 10; ++round) {
    run_rounds(0.1, 0.1, 0);
    serial_part();
  }
}

SCENARIOS(SCENARIO(balanced), SCENARIO(worker_is_slow), SCENARIO(leader_is_slow),
          SCENARIO(take_turns), SCENARIO(mostly_serial))
