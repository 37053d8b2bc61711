#include "launch/mpi/world.h"

#include <dlfcn.h>

#include <climits>
#include <exception>

#include "base/error.h"
#include "base/text.h"
#include "base/variables.h"

namespace waveprof::launch {
namespace {

constexpr uintptr_t kMpichWorld = 0x44000000;
constexpr uintptr_t kMpichByte = 0x4c00010d;
constexpr uintptr_t kMpichIgnoreStatus = 1;

bool names_several(const char* variable) {
  return parse_unsigned(environment(variable)).value_or(0) > 1;
}

void* open_first(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (void* library = dlopen(name, RTLD_NOW | RTLD_GLOBAL)) return library;
  }
  fail(
      "started by an MPI launcher, but {} cannot be loaded; put it on LD_LIBRARY_PATH, or run "
      "one process",
      *names.begin());
}

}  // namespace

template <class... Arguments>
void MpiWorld::call(const char* name, Arguments... arguments) const {
  const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(library_, name));
  if (function == nullptr) fail("the MPI library has no {}", name);
  if (const int error = function(arguments...)) fail("{} failed with error {}", name, error);
}

// Slurm's own variables do not count: a batch script has them without being a rank.
std::unique_ptr<MpiWorld> MpiWorld::join() {
  const bool is_open_mpi = names_several(variable::kOpenMpiSize);
  if (!is_open_mpi && !names_several(variable::kPmiSize)) return nullptr;
  return std::unique_ptr<MpiWorld>(new MpiWorld(is_open_mpi));
}

MpiWorld::MpiWorld(bool is_open_mpi) {
  if (is_open_mpi) {
    library_ = open_first({"libmpi.so.40", "libmpi.so"});
    world_ = reinterpret_cast<uintptr_t>(dlsym(library_, "ompi_mpi_comm_world"));
    byte_type_ = reinterpret_cast<uintptr_t>(dlsym(library_, "ompi_mpi_byte"));
    if (world_ == 0) fail("started by Open MPI, but libmpi.so is another MPI's");
  } else {
    library_ = open_first({"libmpi.so.12", "libmpich.so.12", "libmpi_cray.so"});
    world_ = kMpichWorld;
    byte_type_ = kMpichByte;
    ignore_status_ = kMpichIgnoreStatus;
  }
  call<void*, void*>("MPI_Init", nullptr, nullptr);
  call("MPI_Comm_rank", world_, &rank_);
  call("MPI_Comm_size", world_, &size_);
}

// After a failure the others still wait for us; ending without this makes the launcher stop them.
MpiWorld::~MpiWorld() {
  const auto finalize = reinterpret_cast<int (*)()>(dlsym(library_, "MPI_Finalize"));
  if (finalize != nullptr && std::uncaught_exceptions() == 0) finalize();
}

void MpiWorld::send(int to, const std::string& bytes) const {
  if (bytes.size() > INT_MAX) fail("the summary has over 2 GB of names, too much to send over MPI");
  const int size = bytes.size();
  call("MPI_Send", &size, int{sizeof size}, byte_type_, to, 0, world_);
  call("MPI_Send", bytes.data(), size, byte_type_, to, 0, world_);
}

std::string MpiWorld::receive(int from) const {
  int size = 0;
  call("MPI_Recv", &size, int{sizeof size}, byte_type_, from, 0, world_, ignore_status_);
  std::string bytes(size, '\0');
  call("MPI_Recv", bytes.data(), size, byte_type_, from, 0, world_, ignore_status_);
  return bytes;
}

}  // namespace waveprof::launch
