// Finds thread traces and the code that goes with them, by the names that rocprofv3 gives:
// <pid>_<agent>_shader_engine_<se>_<dispatch>.att and <pid>_<gfx>_code_object_id_<id>.out.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace waveprof::threadtrace {
class Program;
}

namespace waveprof::formats {

struct ThreadTraceInputs {
  std::vector<std::string> paths;     // streams, code objects, code.json, or folders of them
  std::vector<std::string> listings;  // in place of code objects
  std::map<uint64_t, uint64_t> load_addresses;  // by code object id
  // Outputs are named ui_output_<base_name><dispatch>, or else as rocprofv3 names them.
  std::string base_name;
};

struct StreamFile {
  std::string path;
  uint64_t shader_engine = 0;
};

// The streams of one traced dispatch.
struct DispatchFiles {
  std::string name;  // of its viewer folder
  uint64_t dispatch = 0;
  std::vector<StreamFile> streams;  // in order of shader engine
  std::shared_ptr<threadtrace::Program> program;
};

struct ThreadTraceFiles {
  std::vector<DispatchFiles> dispatches;
  std::shared_ptr<threadtrace::Program> code_alone;  // when the inputs have code and no stream
};

// Whether `path` is a stream, or a folder with one somewhere in it.
bool holds_thread_trace(const std::string& path);
ThreadTraceFiles find_thread_traces(const ThreadTraceInputs& inputs);

}  // namespace waveprof::formats
