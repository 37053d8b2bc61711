#include "capture/finish.h"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "base/files.h"
#include "capture/packed/reader.h"
#include "capture/packed/writer.h"
#include "capture/part_name.h"
#include "capture/raw/reader.h"
#include "capture/raw_layout.h"

namespace waveprof::capture {
namespace {

// Blocks go between the threads compressed. Rows would be 200 times the bytes, and moving those
// from one CPU's cache to another's takes longer than decoding them.
class BlockQueue {
 public:
  void push(std::string_view block) {
    const std::lock_guard lock(mutex_);
    blocks_.emplace_back(block);
    filled_.notify_one();
  }

  std::string pop() {
    std::unique_lock lock(mutex_);
    filled_.wait(lock, [this] { return !blocks_.empty(); });
    std::string block = std::move(blocks_.front());
    blocks_.pop_front();
    return block;
  }

 private:
  std::mutex mutex_;
  std::condition_variable filled_;
  std::deque<std::string> blocks_;
};

std::string finished_path(const std::string& stem, const std::string& folder) {
  return join_path(folder, file_name(stem) + kPackedSuffix);
}

class RawSource : public model::Source {
 public:
  RawSource(const std::string& stem, Symbolizer& symbolizer)
      : stem_(stem), symbolizer_(symbolizer) {}

  void read(model::Catalog& catalog, model::Sink& sink) override {
    read_raw_part(stem_, symbolizer_, catalog, sink);
  }

 private:
  const std::string& stem_;
  Symbolizer& symbolizer_;
};

void pack(const std::string& stem, Symbolizer& symbolizer, Linker link,
          PackedWriter::Output output) {
  model::Catalog catalog;
  PackedWriter writer(catalog, std::move(output));
  RawSource raw(stem, symbolizer);
  link(raw, catalog, writer);
  writer.finish();
}

// An empty block ends the queue. Saving comes after it, while the reader is busy with its results.
void finish_into(BlockQueue& queue, const std::string& stem, const std::string& folder,
                 Symbolizer& symbolizer, Linker link) {
  try {
    std::string bytes;
    pack(stem, symbolizer, link, [&](std::string_view block) {
      queue.push(block);
      bytes += block;
    });
    queue.push("");
    write_file(finished_path(stem, folder), bytes);
    remove_raw_part(stem);
  } catch (const std::exception&) {
    queue.push("");
  }
}

}  // namespace

void remove_raw_part(const std::string& stem) {
  for (const char* suffix : {kHeadSuffix, kLiveSuffix, kLogSuffix}) remove_tree(stem + suffix);
}

void finish_part(const std::string& head_path, const std::string& folder, Symbolizer& symbolizer,
                 Linker link) {
  const std::string stem = stem_of(head_path);
  OutputFile file(finished_path(stem, folder));
  pack(stem, symbolizer, link, [&](std::string_view block) { file.write(block); });
  file.commit();
  remove_raw_part(stem);
}

struct BackgroundFinish::State {
  BlockQueue queue;
  std::jthread thread;
};

BackgroundFinish::BackgroundFinish(std::string head_path, const std::string& folder,
                                   Symbolizer& symbolizer, Linker link)
    : head_path_(std::move(head_path)), state_(std::make_unique<State>()) {
  state_->thread = std::jthread(finish_into, std::ref(state_->queue), stem_of(head_path_), folder,
                                std::ref(symbolizer), link);
}

BackgroundFinish::~BackgroundFinish() = default;

void BackgroundFinish::read(model::Catalog& catalog, model::Sink& sink, int64_t shift) {
  read_packed_stream(head_path_, [this] { return state_->queue.pop(); }, catalog, sink, shift);
}

}  // namespace waveprof::capture
