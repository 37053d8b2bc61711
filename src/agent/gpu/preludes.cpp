#include "agent/gpu/preludes.h"

#include <atomic>
#include <cstdint>
#include <vector>

#include "agent/gpu/redirection.h"

namespace waveprof::agent {
namespace {

using Word = uintptr_t;
using Call = uint32_t(Word, Word, Word, Word, Word, Word, Word);

struct Slot {
  void (*prelude)();
  Call* real;
};

constexpr size_t kSlots = 8;
Slot slots[kSlots];
std::atomic<size_t> used_slots = 0;

// A function that takes fewer arguments ignores the rest.
template <size_t kPlace>
uint32_t stand_in(Word a, Word b, Word c, Word d, Word e, Word f, Word g) {
  slots[kPlace].prelude();
  return slots[kPlace].real(a, b, c, d, e, f, g);
}

constexpr Call* kStandIns[kSlots] = {stand_in<0>, stand_in<1>, stand_in<2>, stand_in<3>,
                                     stand_in<4>, stand_in<5>, stand_in<6>, stand_in<7>};

}  // namespace

void run_before(void (*prelude)(), std::initializer_list<LibraryFunction> functions) {
  std::vector<Redirection> redirections;
  for (const auto& [name, address] : functions) {
    const size_t place = used_slots++;
    if (place >= kSlots) break;
    slots[place] = {prelude, reinterpret_cast<Call*>(address)};
    redirections.push_back({name, address, reinterpret_cast<void*>(kStandIns[place])});
  }
  redirect(redirections, InnerCalls::kKept);
}

}  // namespace waveprof::agent
