#include "launch/causal/board_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <mutex>

#include "base/error.h"
#include "capture/clock.h"

namespace waveprof::launch {
namespace {

using Board = capture::CausalBoard;

// The virtual time that units of work have spent in flight so far, modulo 2^64.
uint64_t time_in_flight(const CausalBoardFile::Reading& reading, size_t point) {
  const Board::Counts& counts = reading.points[point];
  return counts.time_sum +
         (counts.arrivals - counts.departures) * (reading.time - reading.delay_ns);
}

}  // namespace

CausalBoardFile::CausalBoardFile() : path_(absolute_path(join_path(folder_.path(), "board"))) {
  const int file = open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  if (file < 0) fail_errno("create", path_);
  // With its blocks in hand, a full disk cannot end the target with SIGBUS.
  errno = posix_fallocate(file, 0, sizeof(Board));
  void* memory = errno == 0
                     ? mmap(nullptr, sizeof(Board), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                     : MAP_FAILED;
  close(file);
  if (memory == MAP_FAILED) fail_errno("create", path_);
  board_ = static_cast<Board*>(memory);
}

CausalBoardFile::~CausalBoardFile() {
  munmap(board_, sizeof(Board));
}

CausalBoardFile::Reading CausalBoardFile::read() const {
  Reading reading{capture::nanoseconds(), board_->delay_ns, board_->selected_ns};
  reading.points.resize(Board::kMaxPoints);
  for (size_t index = 0; index < Board::kMaxPoints; ++index) {
    Board::Point& point = board_->points[index];
    if (!point.named) continue;
    const std::lock_guard lock(point);
    reading.points[index] = point.counts;
  }
  return reading;
}

std::vector<model::CausalProgress> CausalBoardFile::progress(const Reading& start,
                                                             const Reading& end) const {
  const auto duration = static_cast<int64_t>(end.time - start.time - end.delay_ns + start.delay_ns);
  std::vector<model::CausalProgress> progress;
  for (size_t index = 0; index < Board::kMaxPoints; ++index) {
    const Board::Counts& before = start.points[index];
    const Board::Counts& after = end.points[index];
    if (after.visits + after.arrivals + after.departures == 0) continue;
    const char* name = board_->points[index].name;
    const auto in_flight =
        static_cast<int64_t>(time_in_flight(end, index) - time_in_flight(start, index));
    progress.push_back(
        {.name = std::string(name, strnlen(name, sizeof Board::Point::name)),
         .visits = after.visits - before.visits,
         .arrivals = after.arrivals - before.arrivals,
         .departures = after.departures - before.departures,
         .mean_in_flight = in_flight > 0 && duration > 0 ? 1.0 * in_flight / duration : 0});
  }
  return progress;
}

}  // namespace waveprof::launch
