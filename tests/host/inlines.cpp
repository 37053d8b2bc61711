#include "scenario.h"

namespace shapes {

template <class T>
struct Grid {
  __attribute__((always_inline)) void innermost(T milliseconds) {
    SPIN(milliseconds);  // the hot line
  }

  __attribute__((always_inline)) void middle(T milliseconds) {
    innermost(milliseconds);  // the inner call
  }
};

SEPARATE void outer(double milliseconds) {
  Grid<double>().middle(milliseconds);  // the outer call
}

}  // namespace shapes

int main() {
  shapes::outer(150);
}
