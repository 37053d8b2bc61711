#pragma once

#include <cstdint>
#include <memory>
#include <string>

namespace waveprof::launch {

// This process as one of the ranks that mpirun started. The MPI library is loaded at run time:
// Open MPI's, or one with MPICH's ABI (Intel MPI, MVAPICH, Cray).
class MpiWorld {
 public:
  // Null unless an MPI launcher started several of us.
  static std::unique_ptr<MpiWorld> join();
  ~MpiWorld();

  int rank() const { return rank_; }
  int size() const { return size_; }
  void send(int to, const std::string& bytes) const;
  std::string receive(int from) const;

 private:
  explicit MpiWorld(bool is_open_mpi);
  template <class... Arguments>
  void call(const char* name, Arguments... arguments) const;

  void* library_ = nullptr;
  // Handles are pointers in Open MPI and integers in MPICH; either fits an argument's register.
  uintptr_t world_ = 0;
  uintptr_t byte_type_ = 0;
  uintptr_t ignore_status_ = 0;
  int rank_ = 0;
  int size_ = 1;
};

}  // namespace waveprof::launch
