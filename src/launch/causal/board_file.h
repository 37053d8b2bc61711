#pragma once

#include <string>
#include <vector>

#include "base/files.h"
#include "capture/causal_board.h"
#include "model/causal.h"

namespace waveprof::launch {

// The launcher's side of a capture::CausalBoard.
class CausalBoardFile {
 public:
  // The board at one moment. An experiment is the difference between two.
  struct Reading {
    model::Time time = 0;
    uint64_t delay_ns = 0;
    uint64_t selected_ns = 0;
    std::vector<capture::CausalBoard::Counts> points;
  };

  CausalBoardFile();
  CausalBoardFile(const CausalBoardFile&) = delete;
  CausalBoardFile& operator=(const CausalBoardFile&) = delete;
  ~CausalBoardFile();

  const std::string& path() const { return path_; }
  capture::CausalBoard* operator->() const { return board_; }

  Reading read() const;
  // Of the points that the program has ever reached.
  std::vector<model::CausalProgress> progress(const Reading& start, const Reading& end) const;

 private:
  TemporaryFolder folder_;
  std::string path_;
  capture::CausalBoard* board_ = nullptr;
};

}  // namespace waveprof::launch
