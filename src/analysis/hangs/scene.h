// Where the threads of a job stood at the moment that matters: now, at its end, or in the stall
// that the recording ends with.
#pragma once

#include <map>
#include <vector>

#include "model/sink.h"

namespace waveprof::analysis {

struct Scene {
  enum class Occasion {
    kNone,
    kLive,
    kEnded,  // it was killed, was told to end, or failed
    kCut,    // the recording stops, and the job may have gone on
  };

  struct Thread {
    model::Standstill row{};
    // It had stood there for unusually long. In a live look, any thread counts.
    bool is_stalled = false;
    model::StringId open_call{};  // of MPI or NCCL, if one was traced and had not returned
  };

  Occasion occasion = Occasion::kNone;
  uint32_t signal = 0;
  std::vector<Thread> threads;
  std::vector<model::Standstill> gpu_work;  // the oldest unfinished piece of each stream
};

class SceneLog final : public model::Sink {
 public:
  bool wants(model::Table table) const override;
  void on_standstills(std::span<const model::Standstill> rows) override;
  void on_samples(std::span<const model::Sample> samples) override;
  void on_spans(std::span<const model::Span> spans) override;

  Scene scene(const model::Catalog& catalog) const;

 private:
  struct History {
    std::vector<model::Standstill> rows;
    model::Sample last_sample{};
    // Roughly when its calls to the GPU's runtime, or to MPI, returned.
    std::vector<model::Time> returns;
    model::StringId open_call{};
  };
  using Histories = std::vector<const History*>;

  static Scene::Thread as_seen(const History& history, const model::Standstill& row);
  static std::vector<Scene::Thread> last_look(const Histories& process);
  static std::vector<Scene::Thread> last_known(const Histories& process, bool was_cut_short);

  std::vector<History> of_thread_;
  std::vector<model::Standstill> gpu_rows_;
};

}  // namespace waveprof::analysis
