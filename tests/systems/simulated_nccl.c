/* A simulated NCCL, whose calls return their last argument. */
#include <stddef.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

int ncclAllReduce(void* from, void* to, size_t count, int type, int operation, void* communicator,
                  size_t stream) {
  return stream;
}

int ncclSend(void* from, size_t count, int type, int peer, void* communicator, size_t stream) {
  return stream;
}
